// Loads an operator, and resolves the names in `--set` and `--bind` against it.
#include "engine/cli/operator.hpp"

#include <cmath>

#include "engine/cli/failure.hpp"
#include "engine/cli/io/file.hpp"
#include "engine/cli/io/numbers.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

template <class Fields>
const auto& field_named(const Fields& fields, const std::string& name, std::string_view kind) {
  std::vector<std::string> known;
  for (const auto& field : fields) {
    if (field.name == name) return field;
    known.push_back(field.name);
  }
  refuse("the operator has no {} {}; it has {}", kind, quote(name), quote_all(known));
}

std::vector<Setting> resolve_parameters(const Analysis& analysis, const Assignments& given) {
  std::vector<Setting> parameters;
  for (const auto& [name, text] : given) {
    const Type type = field_named(analysis.parameters, name, "parameter").type;
    const std::optional<Scalar> value = parse_scalar(text, type);
    if (!value) refuse("parameter {}: {}", quote(name), why_unreadable(text, type));
    parameters.push_back({name, *value});
  }
  return parameters;
}

std::vector<Binding> resolve_bindings(const Analysis& analysis, const Assignments& given) {
  for (const auto& binding : given) field_named(analysis.inputs, binding.first, "input");
  std::vector<Binding> bindings;
  for (const Field& input : analysis.inputs) {
    const auto found = given.find(input.name);
    bindings.push_back({input, found == given.end() ? input.name : found->second});
  }
  return bindings;
}

}  // namespace

Start parse_start(const std::string& text) {
  if (text == "first") return FirstRow{};
  // The state's type is not known yet, so the value takes the type that keeps most of it.
  const std::optional<double> real = parse_number<double>(text);
  if (real && std::abs(*real) < 0x1p53) return Scalar(*real);
  for (const Type type : {Type::Int64, Type::UInt64, Type::Float64, Type::Bool}) {
    if (const std::optional<Scalar> value = parse_scalar(text, type)) return *value;
  }
  throw BadUsage(fmt::format("--start takes first or a number, not {}", quote(text)));
}

Strategy parse_strategy(const std::string& text) {
  for (const Strategy strategy : {Strategy::Auto, Strategy::Scan, Strategy::Serial}) {
    if (text == to_string(strategy)) return strategy;
  }
  throw BadUsage(fmt::format("--strategy takes auto, scan or serial, not {}", quote(text)));
}

Operator load_operator(const Engine& engine, const OperatorOptions& options) {
  Options settings{.start = options.start, .strategy = options.strategy};
  std::string source = options.text.value_or("");
  if (options.file) {
    settings.file = *options.file;
    source = InputFile(*options.file).read_rest();
  }
  const Scan scan = engine.compile(source, settings);
  return {scan, resolve_parameters(scan.analysis(), options.parameters),
          resolve_bindings(scan.analysis(), options.bindings)};
}

void print_warnings(const Analysis& analysis) {
  for (const Diagnostic& diagnostic : analysis.diagnostics) {
    if (diagnostic.severity == Severity::Warning) print_aside(to_string(diagnostic));
  }
}

}  // namespace scanjit::cli
