// Key columns, and the library's functions that group and rank them.
#include <cstdint>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

using Integers = nb::ndarray<nb::numpy, std::int64_t, nb::ndim<1>>;

/// Numbers, or for text a dense row of bytes for each key.
HeldKey key_of_array(const Tensor& values, std::string label, const HeldValidity& nulls) {
  const std::size_t rows = values.shape().empty() ? 1 : values.shape()[0];
  const auto [bits, offset] = validity_of(nulls, rows);
  HeldKey held{{values.column(), std::move(label), bits, offset}};
  held.owner = std::make_shared<std::pair<Tensor, HeldValidity>>(values, nulls);
  if (values.shape().size() < 2) {
    held.numbers = values;
    return held;
  }
  const auto* bytes = static_cast<const char*>(values.array().data());
  const std::size_t width = values.shape()[1];
  held.key.values = TextColumn{
      rows, [=](std::size_t row) { return std::string_view(bytes + row * width, width); }};
  return held;
}

HeldKey key_of_texts(const nb::typed<nb::list, nb::any>& given, std::string label,
                     const HeldValidity& nulls) {
  const auto [bits, offset] = validity_of(nulls, given.size());
  auto owner = std::make_shared<std::pair<std::vector<std::string>, HeldValidity>>();
  owner->second = nulls;
  std::vector<std::string>& texts = owner->first;
  texts.reserve(given.size());
  for (const nb::handle each : given) {
    if (nb::bytes bytes; nb::try_cast(each, bytes)) {
      texts.emplace_back(bytes.c_str(), bytes.size());
    } else {
      texts.push_back(nb::cast<std::string>(nb::str(each)));
    }
  }
  const TextColumn cells{texts.size(),
                         [&](std::size_t row) { return std::string_view(texts[row]); }};
  return {{cells, std::move(label), bits, offset}, std::nullopt, std::move(owner)};
}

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
  if (keys.size() == 1 && keys[0].numbers && keys[0].key.validity == nullptr)
    return *keys[0].numbers;
  using Codes = nb::ndarray<nb::array_api, std::uint64_t, nb::ndim<1>>;
  return {adopt<Codes>(without_gil(Combine, keys)).cast(), false};
}

}  // namespace

void bind_keys(nb::module_& module) {
  nb::class_<HeldKey>(module, "KeyColumn")
      .def(nb::new_(&key_of_array), "values"_a, "label"_a, "validity"_a = nb::none(),
           "`values` are numbers, or for text a dense row of bytes for each key, on the host.")
      .def_static("of_texts", key_of_texts, "texts"_a, "label"_a, "validity"_a = nb::none(),
                  "Bytes as they are, and anything else as `str` gives it, in UTF-8.");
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
