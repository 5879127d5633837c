// Arrays in and out through DLPack.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "engine/python/binding/binding.hpp"
#include "scanjit/scanjit.h"

namespace scanjit::python {
namespace {

using namespace nb::literals;

using Description = nb::dlpack::dltensor;

// CuPy divides a negative stride as an unsigned number, which only the way back to bytes undoes.
std::vector<std::int64_t> strides_of(const nb::ndarray<nb::ro>& array) {
  const auto bytes = static_cast<std::int64_t>(std::max<std::size_t>(array.itemsize(), 1));
  std::vector<std::int64_t> strides(array.ndim());
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const std::uint64_t wrapped = static_cast<std::uint64_t>(array.stride(axis)) * bytes;
    strides[axis] = static_cast<std::int64_t>(wrapped) / bytes;
  }
  return strides;
}

Description description_of(const nb::ndarray<nb::ro>& array, std::vector<std::int64_t>& shape,
                           std::vector<std::int64_t>& strides) {
  return {.data = array.data_handle(),
          .device = {array.device_type(), array.device_id()},
          .ndim = static_cast<std::int32_t>(array.ndim()),
          .dtype = array.dtype(),
          .shape = shape.data(),
          .strides = strides.data(),
          .byte_offset = array.byte_offset()};
}

std::optional<Column> column_of(const Description& description) {
  scanjit_column column{};
  if (scanjit_column_from_dlpack(&description, &column) != SCANJIT_OK) return std::nullopt;
  return Column(static_cast<Type>(column.type - SCANJIT_BOOL), column.data, column.size,
                column.stride);
}

template <class Imported>
nb::ndarray<nb::ro> import(nb::handle source, const char* otherwise) {
  Imported array;
  if (!nb::try_cast(source, array, false)) refuse("array", otherwise);
  return nb::ndarray<nb::ro>(array);
}

// A producer may copy although it was asked not to. It then says so in a flag that nanobind drops.
nb::ndarray<nb::ro> import_writable(nb::handle source) {
  struct Versioned {  // The head of a `DLManagedTensorVersioned`.
    std::uint32_t major, minor;
    void* context;
    void (*deleter)(Versioned*);
    std::uint64_t flags;
  };
  constexpr const char* kName = "dltensor_versioned";
  constexpr std::uint64_t kIsCopied = 2;
  if (PyCapsule_IsValid(source.ptr(), kName) != 0) {
    const auto* tensor = static_cast<Versioned*>(PyCapsule_GetPointer(source.ptr(), kName));
    if (tensor->major == 1 && (tensor->flags & kIsCopied) != 0)
      refuse("array", "DLPack gave a copy of the array, so what is written would be lost");
  }
  return import <nb::ndarray<>>(source, "the array cannot be written through DLPack");
}

nb::typed<nb::tuple, int, nb::ellipsis> tuple_of(const std::int64_t* values, std::size_t count) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(count)));
  for (std::size_t i = 0; i < count; ++i)
    PyTuple_SetItem(tuple.ptr(), static_cast<Py_ssize_t>(i), PyLong_FromLongLong(values[i]));
  return tuple;
}

nb::dlpack::dtype dtype_of(Type type, bool is_complex) {
  using Code = nb::dlpack::dtype_code;
  const Code code = is_complex               ? Code::Complex
                    : type == Type::Bool     ? Code::Bool
                    : type <= Type::Int64    ? Code::Int
                    : type <= Type::UInt64   ? Code::UInt
                    : type == Type::BFloat16 ? Code::Bfloat
                                             : Code::Float;
  return {static_cast<std::uint8_t>(code),
          static_cast<std::uint8_t>((is_complex ? 16 : 8) * size_of(type)), 1};
}

// For a library whose own arrays must not be written to. `gpu` is none for host memory.
nb::ndarray<nb::array_api> allocate(const std::vector<std::size_t>& shape,
                                    std::string_view type_name, std::optional<int> gpu,
                                    bool zeroed) {
  constexpr std::size_t kAlignment = 64;  // With less, JAX copies.
  const nb::dlpack::dtype dtype = dtype_named(type_name);
  std::size_t bytes = dtype.bits / 8;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) throw std::bad_alloc();
  }
  if (__builtin_add_overflow(bytes, kAlignment, &bytes)) throw std::bad_alloc();

  const Device device = gpu ? Device::cuda(*gpu) : Device::cpu();
  auto memory = zeroed ? std::make_unique<Array>(Column(std::vector<std::uint8_t>(bytes)), device)
                       : std::make_unique<Array>(Type::UInt8, bytes, device);
  char* data = static_cast<char*>(memory->data());
  data += -reinterpret_cast<std::uintptr_t>(data) % kAlignment;
  const nb::capsule owner(memory.release(),
                          [](void* array) noexcept { delete static_cast<Array*>(array); });
  return {data,
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dtype,
          gpu ? nb::device::cuda::value : nb::device::cpu::value,
          gpu.value_or(0)};
}

}  // namespace

nb::dlpack::dtype dtype_named(std::string_view name) {
  if (!name.starts_with("complex")) return dtype_of(type_from(name), false);
  return dtype_of(name == "complex128"  ? Type::Float64
                  : name == "complex64" ? Type::Float32
                                        : Type::Float16,
                  true);
}

Tensor::Tensor(nb::handle source, bool writable)
    : Tensor(writable ? import_writable(source)
                      : import <nb::ndarray<nb::ro>>(source, "a column holds numbers or bools"),
             writable) {}

Tensor::Tensor(nb::ndarray<nb::ro> array, bool writable)
    : array_(std::move(array)),
      writable_(writable),
      shape_(array_.shape_ptr(), array_.shape_ptr() + array_.ndim()),
      strides_(strides_of(array_)) {
  // The first element alone is flat whatever the strides, so it fails only for its type or device.
  Description first = description_of(array_, shape_, strides_);
  if (is_complex()) {
    first.dtype = {static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float),
                   static_cast<std::uint8_t>(first.dtype.bits / 2), 1};
  } else {
    column_ = column_of(first);
  }
  if (array_.size() > 0) first.ndim = 0;
  const std::optional<Column> typed = column_ ? column_ : column_of(first);
  if (!typed) refuse("array", scanjit_error_diagnostic(0)->message);
  type_ = typed->type();
}

bool Tensor::is_complex() const {
  return array_.dtype().code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
}

std::string_view Tensor::type_name() const {
  if (!is_complex()) return to_string(type_);
  return type_ == Type::Float64 ? "complex128" : type_ == Type::Float32 ? "complex64" : "complex32";
}

Tensor Tensor::transposed(const std::vector<std::size_t>& order) const {
  if (order.size() != shape_.size()) throw nb::index_error();
  Tensor result = *this;
  for (std::size_t i = 0; i < order.size(); ++i) {
    result.shape_[i] = shape_.at(order[i]);
    result.strides_[i] = strides_[order[i]];
  }
  result.column_ = column_of(description_of(array_, result.shape_, result.strides_));
  return result;
}

Input Tensor::as_input(std::string name, bool shaped) const {
  if (column_ && !shaped) return {std::move(name), *column_};
  Dimensions dimensions{{shape_.begin(), shape_.end()}, strides_, is_complex()};
  if (shape_.empty()) dimensions = {{1}, {1}, is_complex()};
  std::int64_t lowest = 0;
  std::int64_t count = array_.size() > 0 ? 1 : 0;
  for (std::size_t i = 0; count > 0 && i < shape_.size(); ++i) {
    lowest += std::min<std::int64_t>((shape_[i] - 1) * strides_[i], 0);
    count += (shape_[i] - 1) * std::abs(strides_[i]);
  }
  const char* first =
      static_cast<const char*>(array_.data()) + lowest * std::int64_t(array_.itemsize());
  return {std::move(name), Column(type_, first, count * (is_complex() ? 2 : 1)),
          std::move(dimensions)};
}

Output Tensor::as_output(std::string name, bool shaped) const {
  if (!writable_) refuse("array", "the array is read-only");
  Input input = as_input(std::move(name), shaped);
  const Column rows = input.column;
  return {std::move(input.name),
          {rows.type(), const_cast<void*>(rows.data()), rows.size(), rows.stride()},
          std::move(input.dimensions)};
}

Column Tensor::column() const {
  if (!column_) refuse("array", "the array's elements are not one stride apart in C order");
  return *column_;
}

MutableColumn Tensor::mutable_column() const {
  static_cast<void>(column());
  return as_output({}, false).column;
}

nb::ndarray<nb::numpy, nb::ro> as_numpy(Column column, nb::handle owner) {
  return {column.data(), {column.size()}, owner, {}, dtype_of(column.type(), false)};
}

Validity validity_of(const HeldValidity& held, std::size_t rows) {
  if (!held) return {};
  const auto& [bytes, offset] = *held;
  if (8 * bytes.size() < offset + rows) refuse("column-length", "a validity bitmap is too short");
  return {bytes.data(), offset};
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::handle, bool>(), "source"_a, "writable"_a)
      .def("transposed", &Tensor::transposed, "order"_a)
      .def_prop_ro("flat", &Tensor::is_flat)
      .def_prop_ro("type", &Tensor::type_name)
      .def_prop_ro("is_complex", &Tensor::is_complex)
      .def_prop_ro("shape",
                   [](const Tensor& tensor) {
                     return tuple_of(tensor.shape().data(), tensor.shape().size());
                   })
      .def_prop_ro("strides", [](const Tensor& tensor) { return tensor.strides(); });
  module.def("allocate", allocate, "shape"_a, "type"_a, "gpu"_a.none(), "zeroed"_a);
}

}  // namespace scanjit::python
