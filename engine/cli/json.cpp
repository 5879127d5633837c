// The JSON of `explain --json` and `--stats`. This is the only file that sees nlohmann-json.
#include "engine/cli/json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "engine/cli/failure.hpp"
#include "engine/files/numbers.hpp"

namespace scanjit::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Raised when a key is removed or changes its meaning.
constexpr int kSchema = 1;

Json describe(Scalar value) {
  return with_type(value.type(), [&]<class T>(std::type_identity<T>) -> Json {
    const T number = value.as<T>().value_or(T{});
    if constexpr (std::is_floating_point_v<T>) {
      // JSON has no NaN or infinity. Going through text keeps 0.1f from becoming 0.10000000149.
      return std::isfinite(number) ? Json::parse(to_string(value)) : Json(to_string(value));
    } else {
      return number;
    }
  });
}

Json describe(const Field& field) {
  return {{"name", field.name}, {"type", to_string(field.type)}};
}

Json describe(const ParameterField& parameter) {
  Json json = describe(Field{parameter.name, parameter.type});
  json["default"] = parameter.default_value ? describe(*parameter.default_value) : Json();
  return json;
}

Json describe(const Stage& stage) {
  return {{"family", stage.family},   {"state", stage.state},
          {"summary", stage.summary}, {"level", stage.level ? Json(*stage.level) : Json()},
          {"map", stage.map},         {"encode", stage.encode},
          {"compose", stage.compose}, {"decode", stage.decode}};
}

Json describe(const Diagnostic& diagnostic) {
  const char* severity = diagnostic.severity == Severity::Note      ? "note"
                         : diagnostic.severity == Severity::Warning ? "warning"
                                                                    : "error";
  return {{"severity", severity},          {"code", diagnostic.code},
          {"message", diagnostic.message}, {"file", diagnostic.file},
          {"line", diagnostic.line},       {"column", diagnostic.column},
          {"excerpt", diagnostic.excerpt}};
}

template <class T>
Json describe(const std::vector<T>& items) {
  Json json = Json::array();
  for (const T& item : items) json.push_back(describe(item));
  return json;
}

double to_microsecond(double milliseconds) { return std::round(milliseconds * 1000) / 1000; }

/// A source's comments and its file's name need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json describe(const Operator& op) {
  const Analysis analysis = located_analysis(op);
  return {
      {"schema", kSchema},
      {"parallel", analysis.parallel},
      {"reason", analysis.parallel ? Json() : Json(analysis.reason)},
      {"start", analysis.start},
      {"compacts", analysis.compacts},
      {"stages", describe(analysis.stages)},
      {"inputs", describe(analysis.inputs)},
      {"outputs", describe(analysis.outputs)},
      {"state", describe(analysis.state)},
      {"parameters", describe(analysis.parameters)},
      {"diagnostics", describe(analysis.diagnostics)},
      {"advice", describe(analysis.advice)},
      {"analysis_ms", to_microsecond(analysis.analysis_ms)},
      {"nulls", to_string(op.entry.options.nulls)},
      {"window_method", op.entry.window ? Json(op.scan.window_method()) : Json()},
  };
}

}  // namespace

std::string analysis_json(const Operator& op) { return dump(describe(op), 2); }

std::string config_json(std::span<const Operator> operators) {
  Json json = {{"schema", kSchema}};
  for (const Operator& op : operators) json["operators"][op.entry.name] = describe(op);
  return dump(json, 2);
}

std::string stats_json(const Operator& op, const Stats& stats, const std::string& device,
                       double run_ms) {
  Json json = {
      {"device", device},
      {"strategy", to_string(stats.strategy)},
      {"repaired", stats.repaired},
      {"serial_rows", stats.serial_rows},
      {"cache", to_string(stats.cache)},
      {"analysis_ms", to_microsecond(op.scan.analysis().analysis_ms)},
      {"compile_ms", to_microsecond(stats.compile_ms)},
      {"run_ms", to_microsecond(run_ms)},
      {"kernel", stats.kernel},
      {"reason", stats.reason},
  };
  if (!op.entry.name.empty()) json["entry"] = op.entry.name;
  return dump(json, -1);
}

}  // namespace scanjit::cli
