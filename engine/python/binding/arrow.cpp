// Arrow's data in and out, through its PyCapsule protocol.
#include "scanjit/arrow.hpp"

#include <memory>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

using Rows = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Struct>
constexpr const char* kCapsuleName = std::is_same_v<Struct, ArrowSchema>  ? "arrow_schema"
                                     : std::is_same_v<Struct, ArrowArray> ? "arrow_array"
                                                                          : "arrow_array_stream";

template <class Struct>
Struct* inside(const nb::capsule& capsule) {
  return static_cast<Struct*>(capsule.data(kCapsuleName<Struct>));
}

/// An empty struct. The capsule releases what is exported to it, unless a consumer has taken that.
template <class Struct>
nb::capsule new_capsule() {
  return {new Struct{}, kCapsuleName<Struct>, [](void* held) noexcept {
            const std::unique_ptr<Struct> exported(static_cast<Struct*>(held));
            if (exported->release != nullptr) exported->release(exported.get());
          }};
}

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

/// The numbers, and the validity bitmap with its offset if there are nulls.
auto numbers_of(nb::pointer_and_handle<ArrowColumn> column, std::string_view label) {
  const Input input = without_gil([&] { return column.p->input({}, label); });
  const auto [bits, offset] = input.validity;
  HeldValidity nulls;
  if (bits != nullptr)
    nulls.emplace(Bytes(bits, {(offset + input.column.size() + 7) / 8}, column.h), offset);
  return std::pair(as_numpy(input.column, column.h), nulls);
}

HeldKey key_of(nb::pointer_and_handle<ArrowColumn> column, KeyUse use, std::string_view label) {
  HeldKey held{without_gil([&] { return column.p->key(use, label); })};
  held.owner = std::make_shared<ArrowColumn>(*column.p);
  if (const auto* numbers = std::get_if<Column>(&held.key.values))
    held.numbers.emplace(nb::ndarray<nb::ro>(as_numpy(*numbers, column.h)), false);
  return held;
}

/// Some rows as `bytes` or none, if the column does not hold numbers.
std::optional<nb::typed<nb::list, std::optional<nb::bytes>>> bytes_of(const ArrowColumn& column,
                                                                      const Rows& rows) {
  const KeyColumn key = without_gil([&] { return column.key(); });
  const auto* cells = std::get_if<TextColumn>(&key.values);
  if (cells == nullptr) return std::nullopt;
  nb::list taken;
  for (const std::size_t row : std::span(rows.data(), rows.size())) {
    if (row >= cells->size) throw nb::index_error();
    if (key.is_null(row)) {
      taken.append(nb::none());
    } else {
      const std::string_view bytes = cells->text(row);
      taken.append(nb::bytes(bytes.data(), bytes.size()));
    }
  }
  return taken;
}

void bind_import(nb::module_& module) {
  nb::enum_<KeyUse>(module, "KeyUse")
      .value("VALUES", KeyUse::Values)
      .value("GROUPS", KeyUse::Groups)
      .value("ORDER", KeyUse::Order);
  nb::class_<ArrowColumn>(module, "ArrowColumn")
      .def("__len__", &ArrowColumn::size)
      .def_prop_ro("name", [](const ArrowColumn& column) { return text(column.name()); })
      .def_prop_ro("format", &ArrowColumn::format)
      .def_prop_ro("unit", &ArrowColumn::unit)
      .def("null_count", &ArrowColumn::null_count, WithoutGil())
      .def("numbers", numbers_of, "label"_a,
           nb::sig(
               "def numbers(self, label: str) -> tuple[typing.Any, tuple[typing.Any, int] | None]"))
      .def("key", key_of, "use"_a, "label"_a)
      .def("bytes_at", bytes_of, "rows"_a)
      .def(
          "take",
          [](const ArrowColumn& column, const Rows& rows) {
            return column.take({rows.data(), rows.size()});
          },
          "rows"_a, WithoutGil());
  nb::class_<ArrowTable>(module, "ArrowTable")
      .def_static(
          "of_array",
          [](const nb::capsule& schema, const nb::capsule& array) {
            return ArrowTable(inside<ArrowSchema>(schema), inside<ArrowArray>(array));
          },
          "schema"_a, "array"_a)
      .def_static(
          "of_stream",
          [](const nb::capsule& capsule) {
            auto* stream = inside<ArrowArrayStream>(capsule);
            return without_gil([&] { return ArrowTable(stream); });
          },
          "stream"_a)
      .def_prop_ro("is_struct", &ArrowTable::is_struct)
      .def("columns", &ArrowTable::columns, nb::rv_policy::copy);
}

// A consumer may ask for another schema, which the protocol lets a producer ignore.
void bind_export(nb::module_& module) {
  nb::class_<ArrowResult>(module, "ArrowResult")
      .def(
          "__init__",
          [](ArrowResult* self, std::string name, const Tensor& values, const Tensor* null_flags,
             std::string format) {
            ArrowOutput output{std::move(name), values.column(), std::nullopt, std::move(format),
                               std::make_shared<Tensor>(values)};
            if (null_flags != nullptr) output.null_flags = null_flags->column();
            new (self) ArrowResult(output);
          },
          "name"_a, "values"_a, "null_flags"_a.none(), "format"_a)
      .def("renamed", &ArrowResult::renamed, "name"_a)
      .def_static("table", &ArrowResult::table, "columns"_a)
      .def(
          "__arrow_c_array__",
          [](const ArrowResult& result, nb::handle /*requested_schema*/) {
            const std::pair capsules(new_capsule<ArrowSchema>(), new_capsule<ArrowArray>());
            result.export_to(inside<ArrowSchema>(capsules.first),
                             inside<ArrowArray>(capsules.second));
            return capsules;
          },
          "requested_schema"_a = nb::none())
      .def(
          "__arrow_c_stream__",
          [](const ArrowResult& result, nb::handle /*requested_schema*/) {
            nb::capsule capsule = new_capsule<ArrowArrayStream>();
            result.export_to(inside<ArrowArrayStream>(capsule));
            return capsule;
          },
          "requested_schema"_a = nb::none());
}

}  // namespace

void bind_arrow(nb::module_& module) {
  bind_export(module);
  bind_import(module);
}

}  // namespace scanjit::python
