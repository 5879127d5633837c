// Loads operators, and lays `--set`, `--bind` and `--type` over what a config says of them.
#include "engine/cli/operator.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/cli/console.hpp"
#include "engine/cli/failure.hpp"
#include "engine/files/file.hpp"
#include "engine/files/table.hpp"
#include "engine/files/wording.hpp"
#include "scanjit/times.hpp"

namespace scanjit::cli {
namespace {

bool is_config(std::string_view path) {
  const std::string folded = fold_name(path);
  return folded.ends_with(".toml") || folded.ends_with(".json");
}

/// The type that it is for is not known yet, so the value takes the type that keeps most of it.
std::optional<Scalar> parse_untyped(const std::string& text) {
  const std::optional<double> real = parse_number<double>(text);
  if (real && std::abs(*real) < 0x1p53) return Scalar(*real);
  for (const Type type : {Type::Int64, Type::UInt64, Type::Float64, Type::Bool}) {
    if (const std::optional<Scalar> value = parse_scalar(text, type)) return value;
  }
  return std::nullopt;
}

Type parse_type(const std::string& text) {
  if (const std::optional<Type> type = type_named(text)) return *type;
  throw BadUsage(
      fmt::format("--type takes bool, int8 to int64, uint8 to uint64, float32 or float64, not {}",
                  quote(text)));
}

std::vector<ConfigEntry> entries_named(const OperatorOptions& options) {
  if (options.text) return {{.source = *options.text}};
  const std::string& path = options.file.value();
  if (is_config(path)) return load_config(path);
  const std::string file = path.substr(0, path.rfind(':'));
  if (!is_config(file)) return {{.source = InputFile(path).read_rest(), .options = {.file = path}}};

  const std::string name = path.substr(file.size() + 1);
  std::vector<std::string> known;
  for (const ConfigEntry& entry : load_config(file)) {
    if (entry.name == name) return {entry};
    known.push_back(entry.name);
  }
  refuse("{} has no entry {}; {}", file, quote(name), alternatives(name, known));
}

void override_window(ConfigEntry& entry, const OperatorOptions& options) {
  const auto is_duration = [&] {
    return entry.window && std::holds_alternative<std::string>(*entry.window);
  };
  if (options.window) {
    // A number in place of a duration counts rows.
    if (is_duration() && std::holds_alternative<Scalar>(*options.window)) entry.on.reset();
    entry.window = options.window;
  }
  if (options.on) entry.on = options.on;
  if (options.min_rows) entry.min_rows = options.min_rows;
  if (!entry.window && (entry.on || entry.min_rows))
    throw BadUsage("--on and --min-rows need --window");
  if (is_duration() && !entry.on)
    throw BadUsage("a --window that is a duration needs --on, the column of times");
}

/// Applies the assignments to the names for which `applies` holds.
template <class Applies>
void assign(ConfigEntry& entry, const OperatorOptions& options, Applies applies) {
  for (const auto& [name, text] : options.parameters) {
    std::vector<Scalar> values;
    for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
      end = std::min(text.find(',', begin), text.size());
      const std::string item = text.substr(begin, end - begin);
      const std::optional<Scalar> value = parse_untyped(item);
      if (!value) refuse("parameter {}: {}", quote(name), why_unreadable(item, Type::Float64));
      values.push_back(*value);
    }
    if (!applies(name)) continue;
    if (values.size() > 1) entry.lists[name] = {values.size()};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string own = values.size() > 1 ? fmt::format("{}_{}", name, i) : name;
      std::erase_if(entry.parameters, [&](const Setting& earlier) { return earlier.name == own; });
      entry.parameters.push_back({own, values[i]});
    }
  }
  for (const auto& [name, column] : options.bindings) {
    if (applies(name)) entry.bindings[name] = column;
  }
  for (const auto& [name, text] : options.types) {
    if (applies(name)) entry.types[name] = parse_type(text);
  }
}

void add_stored_types(ConfigEntry& entry, const OperatorOptions& options,
                      const std::vector<Field>& stored) {
  Assignments bindings = options.bindings;
  bindings.insert(entry.bindings.begin(), entry.bindings.end());
  for (const Field& column : stored) bindings.emplace(column.name, column.name);
  bindings.erase("acc");
  for (const Setting& parameter : entry.parameters) bindings.erase(parameter.name);
  for (const auto& parameter : options.parameters) bindings.erase(parameter.first);
  for (const auto& [input, name] : bindings) {
    const auto column = std::ranges::find(stored, name, &Field::name);
    if (column != stored.end()) entry.options.types.push_back({input, column->type});
  }
}

/// The names in an entry that an assignment could be meant for.
std::set<std::string> names_in(const Engine& engine, ConfigEntry entry,
                               const OperatorOptions& options) {
  // As hints, which an operator without these names ignores, types let an expression compile.
  for (const auto& [name, text] : options.types) {
    entry.types.erase(name);
    std::erase_if(entry.options.types, [&key = name](const Field& f) { return f.name == key; });
    entry.options.types.push_back({name, parse_type(text)});
  }
  const Analysis analysis = entry.compile(engine).analysis();
  std::set<std::string> names;
  if (analysis.state.size() == 1) names.insert("acc");
  for (const Field& input : analysis.inputs) names.insert(input.name);
  std::vector<Field> parameters;
  for (const ParameterField& parameter : analysis.parameters) {
    names.insert(parameter.name);
    parameters.push_back({parameter.name, parameter.type});
  }
  for (const ArrayField& array : arrays_among(parameters)) names.insert(array.name);
  return names;
}

/// Among several entries, an assignment goes to those that have its name, and one must.
void share_assignments(const Engine& engine, std::vector<ConfigEntry>& entries,
                       const OperatorOptions& options) {
  std::vector<std::string> known;
  for (ConfigEntry& entry : entries) {
    const std::set<std::string> names = names_in(engine, entry, options);
    assign(entry, options, [&](const std::string& name) { return names.contains(name); });
    known.insert(known.end(), names.begin(), names.end());
  }
  for (const Assignments* given : {&options.parameters, &options.bindings, &options.types}) {
    for (const auto& [name, value] : *given) {
      if (std::ranges::count(known, name) > 0) continue;
      refuse("{} has no input or parameter {}; {}", options.file.value(), quote(name),
             alternatives(name, known));
    }
  }
}

}  // namespace

Start parse_start(const std::string& text) {
  if (text == "first") return {FirstRow{}};
  if (const std::optional<Scalar> value = parse_untyped(text)) return {*value};
  if (!text.empty() && text.find_first_of("+-.0123456789") != 0) return {FirstRow{}, text};
  throw BadUsage(fmt::format("--start takes first, a number or a column, not {}", quote(text)));
}

Nulls parse_nulls(const std::string& text) {
  if (const std::optional<Nulls> nulls = nulls_named(text)) return *nulls;
  throw BadUsage(fmt::format("--nulls takes nan, skip or hold, not {}", quote(text)));
}

ConfigEntry::Width parse_window(const std::string& text) {
  if (const std::optional<double> number = parse_number<double>(text)) {
    if (*number > 0) return parse_scalar(text, Type::Int64).value_or(*number);
    throw BadUsage(fmt::format("--window takes a width above 0, not {}", quote(text)));
  }
  try {
    ticks_in(text, "s");
  } catch (const Error& error) {
    throw BadUsage("--window: " + error.diagnostics().front().message);
  }
  return text;
}

Strategy parse_strategy(const std::string& text) {
  for (const Strategy strategy :
       {Strategy::Auto, Strategy::Scan, Strategy::Speculative, Strategy::Serial}) {
    if (text == to_string(strategy)) return strategy;
  }
  throw BadUsage(
      fmt::format("--strategy takes auto, scan, speculative or serial, not {}", quote(text)));
}

bool is_whole_config(const OperatorOptions& options) {
  return is_config(options.file.value_or(""));
}

std::vector<ConfigEntry> read_entries(const OperatorOptions& options) {
  for (const auto& type : options.types) parse_type(type.second);
  std::vector<ConfigEntry> entries = entries_named(options);
  for (ConfigEntry& entry : entries) {
    if (options.start) {
      entry.options.start = options.start->how;
      entry.options.start_column = options.start->column;
    }
    entry.options.nulls = options.nulls.value_or(entry.options.nulls);
    override_window(entry, options);
    entry.options.strategy = options.strategy.value_or(entry.options.strategy);
    if (options.exact || options.relaxed) {
      entry.options.exact = options.exact;
      entry.options.relaxed = options.relaxed;
    }
  }
  return entries;
}

std::vector<Operator> load_operators(const Engine& engine, std::vector<ConfigEntry> entries,
                                     const OperatorOptions& options,
                                     const std::vector<Field>& stored) {
  for (ConfigEntry& entry : entries) add_stored_types(entry, options, stored);
  if (entries.size() == 1) {
    assign(entries.front(), options, [](const std::string&) { return true; });
  } else if (!options.parameters.empty() || !options.bindings.empty() || !options.types.empty()) {
    share_assignments(engine, entries, options);
  }
  std::vector<Operator> operators;
  for (const ConfigEntry& entry : entries) operators.push_back({entry, entry.compile(engine)});
  return operators;
}

Operator load_operator(const Engine& engine, const OperatorOptions& options) {
  std::vector<ConfigEntry> entries = read_entries(options);
  if (entries.size() > 1) {
    throw BadUsage(fmt::format("this command takes one operator; name an entry, as in {}:{}",
                               options.file.value(), entries.front().name));
  }
  return load_operators(engine, std::move(entries), options).front();
}

Analysis located_analysis(const Operator& op) {
  Analysis analysis = op.scan.analysis();
  for (Diagnostic& diagnostic : analysis.diagnostics) diagnostic = op.entry.locate(diagnostic);
  for (Diagnostic& note : analysis.advice) note = op.entry.locate(note);
  return analysis;
}

void print_warnings(const Operator& op) {
  const Analysis analysis = located_analysis(op);
  for (const Diagnostic& diagnostic : analysis.diagnostics) {
    if (diagnostic.severity == Severity::Warning) print_aside(to_string(diagnostic));
  }
}

}  // namespace scanjit::cli
