// Partition summaries, as `bytes`.
#include <cstddef>
#include <span>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

std::span<const std::byte> span_of(const nb::bytes& summary) {
  return {static_cast<const std::byte*>(summary.data()), summary.size()};
}

nb::bytes summarise(const Summariser& summariser, const Request& partition, int round) {
  const Summary summary = [&] {
    const nb::gil_scoped_release released;
    return summariser.summarise(partition, round);
  }();
  return nb::bytes(summary.data(), summary.size());
}

void apply(const Summariser& summariser, const nb::bytes& summary, const Request& partition) {
  const auto bytes = span_of(summary);
  const nb::gil_scoped_release released;
  summariser.apply(bytes, partition);
}

// Of the two requests' final states.
bool agrees(const Summariser& summariser, const nb::bytes& summary, const Request& predicted,
            const Request& actual) {
  const auto bytes = span_of(summary);
  const nb::gil_scoped_release released;
  return summariser.agrees(bytes, predicted.final_state, actual.final_state);
}

}  // namespace

void bind_summariser(nb::module_& module) {
  nb::class_<Summariser>(module, "Summariser")
      .def(nb::init<const Scan&>(), "scan"_a)
      .def_prop_ro("rounds", &Summariser::rounds)
      .def("summarise", summarise, "partition"_a, "round"_a)
      .def("apply", apply, "summary"_a, "partition"_a)
      .def("agrees", agrees, "summary"_a, "predicted"_a, "actual"_a);
}

}  // namespace scanjit::python
