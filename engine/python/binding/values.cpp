// Numbers and types from Python, and the library's reports as plain Python values.
#include <cstdint>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

const char* name_of(Severity severity) {
  return severity == Severity::Note ? "note" : severity == Severity::Warning ? "warning" : "error";
}

nb::list to_python(const std::vector<Field>& fields) {
  nb::list list;
  for (const auto& [name, type] : fields) list.append(nb::make_tuple(name, to_string(type)));
  return list;
}

nb::list arrays_of(const std::vector<Field>& fields) {
  nb::list list;
  for (const auto& [name, type, shape, is_complex, scalars] : arrays_among(fields))
    list.append(nb::make_tuple(name, to_string(type), shape, is_complex, scalars));
  return list;
}

}  // namespace

void refuse(std::string code, std::string message) {
  throw Error(Error::Kind::Argument, std::move(code), std::move(message));
}

nb::str text(std::string_view bytes) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

Type type_from(std::string_view name) {
  if (const std::optional<Type> type = type_named(name)) return *type;
  refuse("column-type", "no column has the type '" + std::string(name) + "'");
}

Scalar scalar_from(nb::handle number) {
  if (nb::isinstance<nb::bool_>(number)) return nb::cast<bool>(number);
  if (nb::isinstance<nb::float_>(number)) return nb::cast<double>(number);
  if (std::int64_t value = 0; nb::try_cast(number, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(number, value)) return value;
  refuse("parameter-value",
         std::string(nb::repr(number).c_str()) + " is not a real number of at most 64 bits");
}

nb::object to_python(Scalar value) {
  if (value.type() == Type::Bool) return nb::cast(value.as<bool>());
  if (value.type() == Type::UInt64) return nb::cast(value.as<std::uint64_t>());
  if (value.type() < Type::Float32) return nb::cast(value.as<std::int64_t>());
  return nb::cast(value.as<double>());
}

nb::list to_python(const std::vector<Diagnostic>& diagnostics) {
  nb::list list;
  for (const Diagnostic& each : diagnostics) {
    list.append(nb::make_tuple(name_of(each.severity), each.code, text(each.message),
                               text(each.file), each.line, each.column, text(to_string(each))));
  }
  return list;
}

nb::dict to_python(const Analysis& analysis) {
  nb::list stages;
  for (const Stage& stage : analysis.stages) {
    stages.append(nb::make_tuple(stage.state, stage.family, text(stage.summary), stage.level,
                                 stage.map, stage.encode, stage.compose, stage.decode));
  }
  nb::list parameters;
  std::vector<Field> parameter_fields;
  for (const auto& [name, type, value] : analysis.parameters) {
    parameters.append(
        nb::make_tuple(name, to_string(type), value ? to_python(*value) : nb::none()));
    parameter_fields.push_back({name, type});
  }

  nb::list lags;
  for (const auto& [input, name, flag] : analysis.lags)
    lags.append(nb::make_tuple(input, name, flag));

  nb::dict report;
  report["parallel"] = analysis.parallel;
  report["reason"] = text(analysis.reason);
  report["start"] = analysis.start;
  report["rounds"] = analysis.rounds;
  report["compacts"] = analysis.compacts;
  report["stages"] = stages;
  report["inputs"] = to_python(analysis.inputs);
  report["outputs"] = to_python(analysis.outputs);
  report["state"] = to_python(analysis.state);
  report["parameters"] = parameters;
  report["diagnostics"] = to_python(analysis.diagnostics);
  report["advice"] = to_python(analysis.advice);
  report["lags"] = lags;
  report["skips_rows"] = analysis.skips_rows;
  report["arrays"] = nb::make_tuple(arrays_of(analysis.inputs), arrays_of(analysis.outputs),
                                    arrays_of(analysis.state), arrays_of(parameter_fields));
  return report;
}

}  // namespace scanjit::python
