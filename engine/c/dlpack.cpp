// Views a DLPack tensor as a column. `DLTensor` has one layout from DLPack 0.6 through 1.x.
#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>

#include "engine/c/boundary.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::c {
namespace {

constexpr std::string_view kTensor = "the DLPack tensor";
constexpr int kBoolCode = 6;  // `kDLBool`, which older headers lack.

scanjit_type element_type(DLDataType given) {
  struct Entry {
    int code;
    int bits;
    scanjit_type type;
  };
  static constexpr auto kTypes = std::to_array<Entry>({
      {kBoolCode, 8, SCANJIT_BOOL},
      {kDLInt, 8, SCANJIT_INT8},
      {kDLInt, 16, SCANJIT_INT16},
      {kDLInt, 32, SCANJIT_INT32},
      {kDLInt, 64, SCANJIT_INT64},
      {kDLUInt, 8, SCANJIT_UINT8},
      {kDLUInt, 16, SCANJIT_UINT16},
      {kDLUInt, 32, SCANJIT_UINT32},
      {kDLUInt, 64, SCANJIT_UINT64},
      {kDLFloat, 16, SCANJIT_FLOAT16},
      {kDLFloat, 32, SCANJIT_FLOAT32},
      {kDLFloat, 64, SCANJIT_FLOAT64},
      {kDLBfloat, 16, SCANJIT_BFLOAT16},
  });
  for (const auto& [code, bits, type] : kTypes) {
    if (given.code == code && given.bits == bits && given.lanes == 1) return type;
  }
  if (given.code == kDLComplex) {
    refuse(kTensor, "is complex" + std::to_string(given.bits) +
                        ", which no column can be; pass its real and imaginary parts as columns");
  }
  refuse(kTensor, "has a type that no column has: code " + std::to_string(given.code) + ", bits " +
                      std::to_string(given.bits) + ", lanes " + std::to_string(given.lanes));
}

std::int64_t count_elements(std::span<const std::int64_t> shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) {
      refuse(kTensor, "has an impossible shape");
    }
  }
  return count;
}

/// The distance between neighbours in C order. An axis of one element may claim any stride.
std::int64_t common_stride(std::span<const std::int64_t> shape, const std::int64_t* strides) {
  std::int64_t stride = 1;
  std::int64_t inner = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (inner == 1) stride = strides[axis];
    std::int64_t expected = 0;
    if (__builtin_mul_overflow(stride, inner, &expected) || strides[axis] != expected) {
      refuse(kTensor, "has elements that are not one stride apart in C order; make it contiguous");
    }
    inner *= shape[axis];
  }
  return stride;
}

void check_device(DLDevice device, const scanjit_column& column) {
  const int kind = device.device_type;
  if (kind == kDLCUDA) {
    // The engine would take memory that the driver does not know for the host's, and read it.
    if (column.size > 0 && !runtime::cuda::device_holding(column.data)) {
      refuse(kTensor, "claims to be on a GPU, but this library finds no GPU that holds it");
    }
  } else if (kind != kDLCPU && kind != kDLCUDAHost && kind != kDLCUDAManaged) {
    refuse(kTensor, "is on a device of type " + std::to_string(kind) + ", not the CPU or CUDA");
  }
}

scanjit_column view(const DLTensor& tensor) {
  if (tensor.ndim < 0) refuse(kTensor, "has an impossible shape");
  const auto shape = list<std::int64_t>(tensor.shape, tensor.ndim, "the DLPack tensor's shape");
  const std::int64_t size = count_elements(shape);
  if (size > 0 && tensor.data == nullptr) refuse(kTensor, "has no data");
  const scanjit_column column{
      .type = element_type(tensor.dtype),
      .data = size > 0 ? static_cast<const char*>(tensor.data) + tensor.byte_offset : nullptr,
      .size = static_cast<std::size_t>(size),
      .strided = 1,
      .stride = size > 0 && tensor.strides != nullptr ? common_stride(shape, tensor.strides) : 1};
  check_device(tensor.device, column);
  return column;
}

}  // namespace
}  // namespace scanjit::c

scanjit_status scanjit_column_from_dlpack(const void* dl_tensor, scanjit_column* column) {
  using namespace scanjit::c;
  return attempt([&] {
    required(column, "column") =
        view(required(static_cast<const DLTensor*>(dl_tensor), "dl_tensor"));
  });
}
