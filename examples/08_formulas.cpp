// Lesson 8: a front end for a small formula language. A sheet of formulas becomes one operator, so
// one pass over the data computes them all.
//
// Arithmetic and conditions are C++'s own, so the front end only rewrites the calls that remember
// earlier rows. It asks `analyze` for every type, and `#line` brings errors back to the sheet.
#include <scanjit/scanjit.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

using scanjit::Type;

std::string cpp_name(Type type) {
  if (type == Type::Bool) return "bool";
  if (type == Type::Float32) return "float";
  if (type == Type::Float64) return "double";
  return std::string(to_string(type)) + "_t";
}

bool is_name_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Translates lines of `NAME = EXPRESSION`. An expression reads columns and earlier formulas, and
/// may call `ema(x, span)`, `cumsum(x)`, `cummax(x)` and `lag(x)`. Each gives `x` on a first row.
class Sheet {
 public:
  Sheet(scanjit::Engine engine, std::string file, const std::vector<scanjit::Field>& columns)
      : engine_(std::move(engine)), file_(std::move(file)) {
    for (const auto& [name, type] : columns) columns_ += ", const " + cpp_name(type) + ' ' + name;
  }

  scanjit::Scan compile(const std::string& formulas) && {
    std::istringstream lines(formulas);
    for (; std::getline(lines, line_); ++line_number_) {
      line_.erase(std::min(line_.find('#'), line_.size()));
      if (line_.find_first_not_of(" \t\r") != std::string::npos) add_formula();
    }
    // A sheet with no memory still needs a state.
    std::string source = "struct State {" + (state_.empty() ? " bool unused; " : state_) + "};\n";
    source += "struct Results {" + results_ + "};\n";
    source += "State first(" + columns_.substr(1) + ") { State _s{};" + first_ + "return _s; }\n";
    source += "State step(State _s" + columns_ + ") {" + step_ + "return _s; }\n";
    source += "Results emit(State _s" + columns_ + ") {" + emit_ + "return {" + names_ + "}; }\n";
    return engine_.compile(source);
  }

 private:
  void add_formula() {
    const std::size_t equals = line_.find('=');
    if (equals == std::string::npos) refuse(0, "write NAME = EXPRESSION");
    if (const std::size_t stray = line_.find_first_of(";{}\"\\"); stray != std::string::npos) {
      refuse(stray, "a formula is one expression");
    }
    // From the right, so that the calls among a call's arguments are already gone.
    for (std::size_t open = line_.size(); open-- > equals;) {
      if (line_[open] == '(') replace_call(open);
    }
    const std::string name = placed(0, equals);
    const std::string value = placed(equals + 1, line_.size());
    const std::string declaration = cpp_name(type_of(value)) + name;
    for (std::string* body : {&first_, &step_, &emit_}) {
      *body += "const " + declaration + '=' + value + ";\n";
    }
    results_ += declaration + ';';
    names_ += name + ',';
  }

  /// If the bracket opens a call with a memory, gives it state and puts that in its place.
  void replace_call(std::size_t open) {
    std::size_t begin = open;
    while (begin > 0 && is_name_part(line_[begin - 1])) --begin;
    const std::string function = line_.substr(begin, open - begin);
    if (function != "ema" && function != "cumsum" && function != "cummax" && function != "lag") {
      return;
    }
    const auto [arguments, end] = arguments_from(open);
    if (arguments.size() != (function == "ema" ? 2 : 1)) {
      refuse(begin,
             function + (function == "ema" ? " takes a value and a span" : " takes a value"));
    }

    const std::string& x = arguments[0];
    const std::string field = "m" + std::to_string(calls_++);
    const std::string memory = "_s." + field;
    Type type = type_of(x);
    const bool is_real = type == Type::Float32 || type == Type::Float64;
    if (function == "ema") {
      if (!is_real) type = Type::Float64;
      const std::string weight = cpp_name(type) + "(2.0 / (" + arguments[1] + " + 1))";
      step_ += memory + " += " + weight + " * (" + x + " - " + memory + ");\n";
    } else if (function == "cumsum") {
      if (!is_real) type = Type::Int64;
      step_ += memory + " += " + x + ";\n";
    } else if (function == "cummax") {
      step_ += memory + " = std::max(" + memory + ", " + x + ");\n";
    } else {
      state_ += cpp_name(type) + ' ' + field + "_next;";
      first_ += memory + "_next = " + x + ";\n";
      step_ += memory + " = std::exchange(" + memory + "_next, " + x + ");\n";
    }
    state_ += cpp_name(type) + ' ' + field + ';';
    first_ += memory + " = " + x + ";\n";

    std::string padded = memory;  // What follows keeps its column.
    padded.resize(std::max(padded.size(), end - begin), ' ');
    line_.replace(begin, end - begin, padded);
  }

  /// The arguments in the bracket, and where the call ends.
  std::pair<std::vector<std::string>, std::size_t> arguments_from(std::size_t open) const {
    std::vector<std::string> arguments;
    int depth = 0;
    for (std::size_t begin = open + 1, at = begin; at < line_.size(); ++at) {
      if (depth == 0 && (line_[at] == ',' || line_[at] == ')')) {
        arguments.push_back('(' + placed(std::exchange(begin, at + 1), at) + ')');
        if (line_[at] == ')') return {arguments, at + 1};
      }
      depth += (line_[at] == '(' ? 1 : 0) - (line_[at] == ')' ? 1 : 0);
    }
    refuse(open, "this bracket is never closed");
  }

  /// A piece of the line, at the line and column that it has in the sheet.
  std::string placed(std::size_t begin, std::size_t end) const {
    return "\n#line " + std::to_string(line_number_) + " \"" + file_ + "\"\n" +
           std::string(begin, ' ') + line_.substr(begin, end - begin);
  }

  /// The output type of an operator that emits the expression. No code is generated for it.
  Type type_of(const std::string& expression) const {
    std::string probe = "struct State { bool unused;" + state_ + "};\n";
    probe += "State step(State s) { return s; }\n";
    probe += "auto emit(State _s" + columns_ + ") {" + emit_ + "return " + expression + "; }\n";
    return engine_.analyze(probe).outputs.front().type;
  }

  [[noreturn]] void refuse(std::size_t at, const std::string& message) const {
    throw scanjit::Error(scanjit::Error::Kind::Operator, {{.code = "formula",
                                                           .message = message,
                                                           .file = file_,
                                                           .line = line_number_,
                                                           .column = static_cast<int>(at) + 1}});
  }

  scanjit::Engine engine_;
  std::string file_;
  std::string line_;
  int line_number_ = 1;
  int calls_ = 0;
  // The operator's text so far: its arguments, its structs' fields, and its functions' bodies.
  std::string columns_, state_, results_, names_, first_, step_, emit_;
};

scanjit::Scan compile_sheet(const scanjit::Engine& engine, const std::string& formulas) {
  return Sheet(engine, "signals.txt", {{"close", Type::Float64}, {"volume", Type::Int32}})
      .compile(formulas);
}

bool is_refused_at(const scanjit::Engine& engine, const std::string& formulas, int line,
                   int column) {
  try {
    compile_sheet(engine, formulas);
    return false;
  } catch (const scanjit::Error& error) {
    scanjit::Diagnostic first = error.diagnostics().front();
    first.excerpt.clear();  // It quotes the generated line.
    std::cout << to_string(first) << '\n';
    return first.file == "signals.txt" && first.line == line && first.column == column;
  }
}

}  // namespace

int main() {
  const scanjit::Engine engine;
  const scanjit::Scan scan = compile_sheet(engine, R"(
    fast = ema(close, 3)
    slow = ema(close, 7)
    signal = ema(fast - slow, 3)
    drawdown = cummax(close) - close
    rising = close > lag(close)
    bought = cumsum(rising ? volume : 0)  # The volume of the days on which it rose.
  )");
  for (const auto& [name, type] : scan.analysis().outputs) {
    std::cout << name << ": " << to_string(type) << '\n';
  }

  const std::vector<double> close = {8, 12, 10, 14, 100, 96};
  const std::vector<int> volume = {1, 2, 3, 4, 5, 6};
  const std::vector<int> offsets = {0, 4, 6};
  std::vector<double> signal(close.size());
  std::vector<double> drawdown(close.size());
  std::vector<std::int64_t> bought(close.size());
  scan.run({.inputs = {{"close", close}, {"volume", volume}},
            .outputs = {{"signal", signal}, {"drawdown", drawdown}, {"bought", bought}},
            .segments = scanjit::Segments::offsets(offsets)})
      .wait();

  bool right = scan.analysis().parallel;
  right &= signal == std::vector<double>{0, 0.5, 0.625, 1.09375, 0, -0.5};
  right &= drawdown == std::vector<double>{0, 0, 2, 0, 0, 4};
  right &= bought == std::vector<std::int64_t>{0, 2, 2, 6, 0, 0};

  // Clang finds the first two, and the front end the third. All point into the sheet.
  right &= is_refused_at(engine, "fast = ema(close, 3)\ngap = lag(fast) - slow", 2, 19);
  right &= is_refused_at(engine, "\nfast = ema(close, spam)", 2, 19);
  right &= is_refused_at(engine, "fast = ema(close)", 1, 8);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
