// Segments, requests and results. As in C++ they own no memory: the package holds their tensors.
#include <nanobind/stl/tuple.h>

#include <cstdint>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

std::optional<Column> column_if(const Tensor* tensor) {
  return tensor != nullptr ? std::optional(tensor->column()) : std::nullopt;
}

Setting setting_from(std::string name, nb::handle value, bool shaped) {
  if (!nb::isinstance<Tensor>(value)) return {std::move(name), scalar_from(value)};
  Input array = nb::cast<const Tensor&>(value).as_input(std::move(name), shaped);
  return {std::move(array.name), array.column, std::move(array.dimensions)};
}

void bind_segments(nb::module_& module) {
  nb::class_<Segments>(module, "Segments")
      .def(nb::init<>())
      .def_static(
          "offsets", [](const Tensor& rows) { return Segments::offsets(rows.column()); },
          "offsets"_a)
      .def_static(
          "ranges",
          [](const Tensor& begin, const Tensor& end, const Tensor* output_begin) {
            return Segments::ranges(begin.column(), end.column(), column_if(output_begin));
          },
          "begin"_a, "end"_a, "output_begin"_a = nb::none())
      .def_static("length", &Segments::length, "length"_a)
      .def(
          "along",
          [](const Segments& line, std::vector<std::size_t> shape, std::size_t axis) {
            return line.along(std::move(shape), axis);
          },
          "shape"_a, "axis"_a)
      .def_static(
          "heads", [](const Tensor& flags) { return Segments::heads(flags.column()); }, "flags"_a)
      .def_static(
          "runs", [](const Tensor& keys) { return Segments::runs(keys.column()); }, "keys"_a)
      .def_static(
          "groups",
          [](const Tensor& keys, const Tensor* order) {
            return Segments::groups(keys.column(), column_if(order));
          },
          "keys"_a, "order"_a = nb::none())
      .def_static(
          "ids",
          [](const Tensor& ids, std::size_t count, const Tensor* order) {
            return Segments::ids(ids.column(), count, column_if(order));
          },
          "ids"_a, "count"_a, "order"_a = nb::none());
}

void bind_result(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def("wait", &Result::wait, WithoutGil())
      .def("rows", &Result::rows, WithoutGil())
      .def("segments", &Result::segments, WithoutGil())
      .def("stats", [](const Result& result) {
        const Stats stats = [&] {
          const nb::gil_scoped_release released;
          return result.stats();
        }();
        return std::tuple(to_string(stats.device), to_string(stats.strategy), stats.repaired,
                          to_string(stats.cache), stats.compile_ms, stats.kernel, stats.reason,
                          stats.serial_rows);
      });
}

}  // namespace

void bind_request(nb::module_& module) {
  bind_segments(module);
  bind_result(module);
  module.def("ticks_in", ticks_in, "duration"_a, "unit"_a);
  nb::class_<Request>(module, "Request")
      .def(
          "__init__",
          [](Request* self, Segments segments, bool final, bool exclusive, bool reverse,
             std::uintptr_t stream) {
            const Mode rows = exclusive ? Mode::Exclusive : Mode::Inclusive;
            // NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream as a number.
            auto* handle = reinterpret_cast<CUstream_st*>(stream);
            new (self) Request{.segments = std::move(segments),
                               .stream = handle,
                               .mode = final ? Mode::Final : rows,
                               .direction = reverse ? Direction::Reverse : Direction::Forward,
                               .cancelled = run_signal_handlers};
          },
          "segments"_a, "final"_a, "exclusive"_a, "reverse"_a, "stream"_a)
      .def(
          "add_input",
          [](Request& request, std::string name, const Tensor& tensor, bool shaped,
             const HeldValidity& nulls) {
            Input& input = request.inputs.emplace_back(tensor.as_input(std::move(name), shaped));
            input.validity = validity_of(nulls, input.column.size());
          },
          "name"_a, "tensor"_a, "shaped"_a, "validity"_a = nb::none())
      .def(
          "add_output",
          [](Request& request, std::string name, const Tensor& tensor, bool shaped) {
            request.outputs.push_back(tensor.as_output(std::move(name), shaped));
          },
          "name"_a, "tensor"_a, "shaped"_a)
      .def(
          "add_parameter",
          [](Request& request, std::string name, nb::handle value, bool shaped) {
            request.parameters.push_back(setting_from(std::move(name), value, shaped));
          },
          "name"_a, "value"_a, "shaped"_a,
          nb::sig(
              "def add_parameter(self, name: str, value: Tensor | float, shaped: bool) -> None"))
      .def(
          "add_initial_state",
          [](Request& request, std::string name, nb::handle value, bool shaped) {
            request.initial_state.push_back(setting_from(std::move(name), value, shaped));
          },
          "name"_a, "value"_a, "shaped"_a,
          nb::sig("def add_initial_state(self, name: str, value: Tensor | float, shaped: bool) -> "
                  "None"))
      .def(
          "add_final_state",
          [](Request& request, std::string name, const Tensor& tensor, bool shaped) {
            request.final_state.push_back(tensor.as_output(std::move(name), shaped));
          },
          "name"_a, "tensor"_a, "shaped"_a)
      .def(
          "set_null_flags",
          [](Request& request, const Tensor& tensor, bool shaped) {
            request.null_flags = tensor.as_output("null_flags", shaped);
          },
          "tensor"_a, "shaped"_a)
      .def(
          "set_window",
          [](Request& request, nb::handle width, const Tensor* on, std::size_t min_rows) {
            request.window = Window{scalar_from(width), column_if(on), min_rows};
          },
          "width"_a, "on"_a.none(), "min_rows"_a,
          nb::sig("def set_window(self, width: float, on: Tensor | None, min_rows: int) -> None"))
      .def(
          "set_kept_offsets",
          [](Request& request, const Tensor& tensor) {
            request.kept_offsets = tensor.mutable_column();
          },
          "tensor"_a)
      .def(
          "set_scratch",
          [](Request& request, const Tensor& tensor) {
            const MutableColumn memory = tensor.mutable_column();
            if (memory.stride() != 1) refuse("scratch", "the scratch buffer must be contiguous");
            request.scratch = ScratchBuffer{memory.data(), memory.size() * size_of(memory.type())};
          },
          "tensor"_a);
}

}  // namespace scanjit::python
