// Key columns, and the library's functions that group and rank them.
#include <cstdint>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

using Integers = nb::ndarray<nb::numpy, std::int64_t, nb::ndim<1>>;

/// A `KeyColumn` that keeps its memory alive.
struct HeldKey {
  Tensor values;
  std::string label;
  std::optional<nb::bytes> validity;

  [[nodiscard]] KeyColumn view() const {
    const std::size_t rows = values.array().ndim() > 0 ? values.array().shape(0) : 1;
    if (validity && validity->size() * 8 < rows)
      refuse("column-length", "the validity bitmap of " + label + " is too short");
    KeyColumn key{values.column(), label};
    if (validity) key.validity = static_cast<const std::uint8_t*>(validity->data());
    if (values.array().ndim() < 2) return key;

    const auto* bytes = static_cast<const char*>(values.array().data());
    const std::size_t width = values.array().shape(1);
    key.values = TextColumn{
        rows, [=](std::size_t row) { return std::string_view(bytes + row * width, width); }};
    return key;
  }
};

using HeldKeys = std::vector<HeldKey>;

template <class Function>
auto without_gil(Function function, const HeldKeys& held) {
  KeyColumns keys;
  for (const HeldKey& key : held) keys.push_back(key.view());
  const nb::gil_scoped_release released;
  return function(keys);
}

/// An array that owns `memory`.
template <class Result, class Memory>
Result adopt(Memory memory) {
  auto* kept = new Memory(std::move(memory));
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Memory*>(held); });
  return Result(kept->data(), {kept->size()}, owner);
}

/// `Segments` take one column of numbers as it is, on any device.
template <Array (*Combine)(const KeyColumns&)>
Tensor as_one_column(const HeldKeys& keys) {
  if (keys.size() == 1 && keys[0].values.array().ndim() == 1 && !keys[0].validity)
    return keys[0].values;
  using Codes = nb::ndarray<nb::array_api, std::uint64_t, nb::ndim<1>>;
  return {adopt<Codes>(without_gil(Combine, keys)).cast(), false};
}

}  // namespace

void bind_keys(nb::module_& module) {
  nb::class_<HeldKey>(module, "KeyColumn")
      .def(nb::init<Tensor, std::string, std::optional<nb::bytes>>(), "values"_a, "label"_a,
           "validity"_a = nb::none(),
           "`values` are numbers, or for text a dense row of bytes for each key, on the host.");
  module.def("combine_keys", as_one_column<combine_keys>, "keys"_a);
  module.def("rank_keys", as_one_column<rank_keys>, "keys"_a);
  module.def(
      "find_groups",
      [](const HeldKeys& keys) {
        auto [ids, first_rows] = without_gil(find_groups, keys);
        return std::pair(adopt<Integers>(std::move(ids)), adopt<Integers>(std::move(first_rows)));
      },
      "keys"_a, "Each row's group, and each group's first row.");
  module.def(
      "find_runs",
      [](const HeldKeys& keys) { return adopt<Integers>(without_gil(find_runs, keys)); }, "keys"_a,
      "Each run's first row.");
}

}  // namespace scanjit::python
