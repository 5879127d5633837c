// CUB's and Thrust's routes over one segment.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "tests/benchmarks/gpu.hpp"
#include "tests/benchmarks/peers.hpp"

namespace scanjit::bench {
namespace {

struct IsKept {
  __host__ __device__ bool operator()(std::int32_t value) const {
    return static_cast<std::uint32_t>(value) < kKeptBelow;
  }
};

__global__ void nothing() {}

}  // namespace

Peer cub_scan(const Problem& problem) {
  return {"CUB scan", with_scratch([=](void* scratch, std::size_t& bytes) {
            return cub::DeviceScan::InclusiveSum(scratch, bytes, problem.input, problem.output,
                                                 static_cast<std::int32_t>(problem.rows));
          })};
}

Peer thrust_scan(const Problem& problem) {
  return {"Thrust scan", [=] {
            thrust::inclusive_scan(thrust::device, problem.input, problem.input + problem.rows,
                                   problem.output);
          }};
}

Peer cub_select(const Problem& problem) {
  const std::shared_ptr<std::int32_t[]> count = device_buffer<std::int32_t>(1);
  return {"CUB select", with_scratch([=](void* scratch, std::size_t& bytes) {
            return cub::DeviceSelect::If(
                scratch, bytes, reinterpret_cast<const std::int32_t*>(problem.input),
                reinterpret_cast<std::int32_t*>(problem.output), count.get(),
                static_cast<std::int32_t>(problem.rows), IsKept{});
          })};
}

void launch_nothing() { nothing<<<1, 1>>>(); }

}  // namespace scanjit::bench
