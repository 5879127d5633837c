// A config's entries, as the package's own keywords.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

nb::object start_of(const ConfigEntry& entry) {
  const Options& options = entry.options;
  if (const auto* value = std::get_if<Scalar>(&options.start)) return to_python(*value);
  if (!std::holds_alternative<FirstRow>(options.start)) return nb::none();
  return nb::cast(options.start_column.empty() ? "first" : options.start_column);
}

nb::dict compile_keywords(const ConfigEntry& entry) {
  nb::dict parameters;
  for (const auto& [name, value] : entry.parameters)
    parameters[name.c_str()] = to_python(std::get<Scalar>(value));
  nb::dict types;
  for (const auto& [name, type] : entry.types) types[name.c_str()] = to_string(type);
  nb::dict keywords;
  keywords["file"] = entry.options.file;
  keywords["start"] = start_of(entry);
  keywords["parameters"] = parameters;
  keywords["types"] = types;
  keywords["strategy"] = to_string(entry.options.strategy);
  keywords["exact"] = entry.options.exact;
  keywords["relaxed"] = entry.options.relaxed;
  keywords["nulls"] = to_string(entry.options.nulls);
  return keywords;
}

nb::dict run_keywords(const ConfigEntry& entry) {
  const Segmentation& segments = entry.segments;
  nb::dict keywords;
  const auto set = [&](const char* name, const auto& value, bool is_given) {
    if (is_given) keywords[name] = value;
  };
  const auto set_if_given = [&](const char* name, const auto& value) {
    set(name, value, value.has_value());
  };
  set("bind", entry.bindings, !entry.bindings.empty());
  set("by", segments.by, !segments.by.empty());
  set("order_by", segments.order_columns(), segments.order_by.has_value());
  set_if_given("runs", segments.runs);
  set_if_given("heads", segments.heads);
  set_if_given("offsets", segments.offsets);
  set_if_given("length", segments.length);
  set_if_given("axis", segments.axis);
  set("exclusive", true, entry.mode == Mode::Exclusive);
  set("reverse", true, entry.direction == Direction::Reverse);
  if (entry.window) {
    const auto* number = std::get_if<Scalar>(&*entry.window);
    keywords["window"] =
        number != nullptr ? to_python(*number) : text(std::get<std::string>(*entry.window));
  }
  set_if_given("on", entry.on);
  set_if_given("min_rows", entry.min_rows);
  return keywords;
}

}  // namespace

void bind_config(nb::module_& module) {
  nb::class_<ConfigEntry>(module, "ConfigEntry")
      .def_ro("name", &ConfigEntry::name)
      .def_ro("source", &ConfigEntry::source)
      .def_ro("threads", &ConfigEntry::threads)
      .def_ro("initial_state", &ConfigEntry::initial_state)
      .def_ro("final_state", &ConfigEntry::final_state)
      .def_prop_ro("final", [](const ConfigEntry& entry) { return entry.mode == Mode::Final; })
      .def("compile_keywords", compile_keywords,
           nb::sig("def compile_keywords(self) -> dict[str, typing.Any]"))
      .def("run_keywords", run_keywords,
           nb::sig("def run_keywords(self) -> dict[str, typing.Any]"));
  module.def("load_config", load_config, "path"_a, WithoutGil(),
             nb::sig("def load_config(path: str | os.PathLike[str]) -> list[ConfigEntry]"));
}

}  // namespace scanjit::python
