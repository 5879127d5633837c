// Device arrays, streams and CUB's two phases, for tests that need a GPU.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "scanjit/cub.hpp"
#include "scanjit/scanjit.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {

using Segmented = DeviceSegmentedScan;

inline void succeed(cudaError_t status) {
  INFO(cudaGetErrorName(status) << ": " << Segmented::last_error());
  REQUIRE(status == cudaSuccess);
}

struct Gpu {
  Gpu() {
    const Machine machine = inspect_machine();
    if (!machine.why_no_gpu.empty()) skip_program(machine.why_no_gpu);
  }
};

template <class T>
class OnGpu {
 public:
  OnGpu(const std::vector<T>& values) : array_(values, Device::cuda()) {}
  OnGpu(std::initializer_list<T> values) : OnGpu(std::vector<T>(values)) {}

  [[nodiscard]] T* get() const { return static_cast<T*>(array_.data()); }
  [[nodiscard]] MutableColumn column() const { return array_; }
  [[nodiscard]] std::vector<T> read() const {
    succeed(cudaDeviceSynchronize());
    return array_.to_vector<T>();
  }
  void write(const std::vector<T>& values) const {
    succeed(cudaMemcpy(get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
    succeed(cudaDeviceSynchronize());
  }

 private:
  Array array_;
};

using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  succeed(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// Runs `call` in both of CUB's styles, and expects the same of `out` each time.
template <class T, class Call>
void check_both_styles(const OnGpu<T>& out, const std::vector<T>& expected, const Call& call) {
  const std::vector<T> before = out.read();
  std::size_t bytes = 0;
  succeed(call(nullptr, bytes));
  CHECK(out.read() == before);
  const Array storage(Type::UInt8, bytes, Device::cuda());
  succeed(call(storage.data(), bytes));
  CHECK(out.read() == expected);

  out.write(before);
  succeed(call());
  CHECK(out.read() == expected);
}

/// Running sums, from each offset to the next.
template <class T>
std::vector<T> running_sums(std::vector<T> values, const std::vector<int>& offsets) {
  for (std::size_t segment = 0; segment + 1 < offsets.size(); ++segment) {
    for (int row = offsets[segment] + 1; row < offsets[segment + 1]; ++row) {
      values[row] += values[row - 1];
    }
  }
  return values;
}

}  // namespace scanjit::test
