// Engines, the scans that they compile, and the machine.
#include <cstdint>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

Strategy strategy_from(std::string_view name) {
  std::string known;
  for (const Strategy strategy :
       {Strategy::Auto, Strategy::Scan, Strategy::Speculative, Strategy::Serial}) {
    if (to_string(strategy) == name) return strategy;
    known += (known.empty() ? "'" : ", '") + std::string(to_string(strategy)) + "'";
  }
  refuse("strategy", "there is no strategy '" + std::string(name) + "'; there are " + known);
}

Nulls nulls_from(const std::string& name) {
  if (const std::optional<Nulls> nulls = nulls_named(name)) return *nulls;
  refuse("nulls", "nulls is 'nan', 'skip' or 'hold', not '" + name + "'");
}

// `start` is none, a number, "first" or the name of an input.
Scan compile(const Engine& engine, const std::string& source, std::string file, nb::handle start,
             std::string_view strategy, bool exact, bool relaxed,
             const std::vector<std::pair<std::string, std::string>>& types,
             std::vector<std::string> parameters, const std::string& nulls) {
  Options options{.file = std::move(file),
                  .strategy = strategy_from(strategy),
                  .exact = exact,
                  .parameters = std::move(parameters),
                  .relaxed = relaxed,
                  .nulls = nulls_from(nulls)};
  if (nb::isinstance<nb::str>(start)) {
    options.start = FirstRow{};
    if (auto name = nb::cast<std::string>(start); name != "first")
      options.start_column = std::move(name);
  } else if (!start.is_none()) {
    options.start = scalar_from(start);
  }
  for (const auto& [name, type] : types) options.types.push_back({name, type_from(type)});
  const nb::gil_scoped_release released;
  return engine.compile(source, options);
}

// The same request, with its inputs and then its outputs elsewhere, and on another stream.
void run_at(const Scan& scan, const Request& like, const std::vector<std::uintptr_t>& addresses,
            std::uintptr_t stream) {
  Request request = like;
  // NOLINTBEGIN(performance-no-int-to-ptr): Python knows these as numbers.
  std::size_t next = 0;
  const auto move = [&](auto& column) {
    column = {column.type(), reinterpret_cast<void*>(addresses.at(next++)), column.size(),
              column.stride()};
  };
  request.stream = reinterpret_cast<CUstream_st*>(stream);
  // NOLINTEND(performance-no-int-to-ptr)
  for (Input& input : request.inputs) move(input.column);
  for (Output& output : request.outputs) move(output.column);
  scan.run(request);
}

void bind_scan(nb::module_& module) {
  nb::class_<Scan>(module, "Scan")
      .def(
          "analysis", [](const Scan& scan) { return to_python(scan.analysis()); },
          nb::sig("def analysis(self) -> dict[str, typing.Any]"))
      .def(
          "explain",
          [](const Scan& scan, std::string_view strategy, bool exact, bool maps) {
            std::string lines = to_string(
                scan.analysis(), {strategy_from(strategy), exact, maps, "explain(maps=True)"});
            lines.pop_back();  // `print` ends the last line.
            return text(lines);
          },
          "strategy"_a, "exact"_a, "maps"_a)
      .def("adjoint", [](const Scan& scan) { return text(scan.adjoint()); })
      .def("window_method", [](const Scan& scan) { return text(scan.window_method()); })
      .def("run", &Scan::run, "request"_a, WithoutGil())
      .def("run_at", run_at, "request"_a, "addresses"_a, "stream"_a, WithoutGil())
      .def(
          "scratch_bytes",
          [](const Scan& scan, const Request& request, int gpu) {
            return scan.scratch_bytes(request, Device::cuda(gpu));
          },
          "request"_a, "gpu"_a, WithoutGil());
}

}  // namespace

void bind_engine(nb::module_& module) {
  bind_scan(module);
  nb::class_<Engine>(module, "Engine")
      .def(
          "__init__",
          [](Engine* self, int threads, const std::optional<std::string>& cache_folder,
             std::optional<std::uint64_t> cache_max_bytes) {
            new (self) Engine({threads, cache_folder, cache_max_bytes});
          },
          "threads"_a, "cache_folder"_a.none(), "cache_max_bytes"_a.none())
      .def("compile", compile, "source"_a, "file"_a, "start"_a.none(), "strategy"_a, "exact"_a,
           "relaxed"_a, "types"_a, "parameters"_a, "nulls"_a);

  module.def("expression_names", expression_names, "source"_a, WithoutGil());
  module.def("version", version);
  module.def(
      "devices",
      [] {
        std::vector<std::string> names;
        for (const DeviceInfo& info : inspect_machine().devices)
          names.push_back(to_string(info.device));
        return names;
      },
      WithoutGil());
}

}  // namespace scanjit::python
