// CUB's two routes to a segmented scan.
#include "tests/benchmarks/peers.hpp"

#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_scan.cuh>
#include <cuda/std/functional>

#include "tests/benchmarks/gpu.hpp"

namespace scanjit::bench {
namespace {

template <class In, class Out, class Compose>
std::vector<Peer> cub_routes(const Problem& problem, In in, Out out, Compose compose) {
  const auto segmented = [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedScan(
        scratch, bytes, in, out, problem.offsets, problem.offsets + 1,
        static_cast<std::int64_t>(problem.segments), compose);
  };
  const auto by_key = [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanByKey(scratch, bytes, problem.keys, in, out, compose,
                                               static_cast<std::int32_t>(problem.rows));
  };
  return {{"CUB segmented", with_scratch(segmented)}, {"CUB by key", with_scratch(by_key)}};
}

/// `s -> a * s + b`, aligned so that it moves as one word.
struct alignas(8) Affine {
  float a, b;
};

struct EncodeEma {
  float k;
  __host__ __device__ Affine operator()(float input) const { return {1 - k, k * input}; }
};

struct ComposeAffine {
  __host__ __device__ Affine operator()(Affine first, Affine then) const {
    return {then.a * first.a, then.a * first.b + then.b};
  }
};

struct DecodeFromZero {
  __host__ __device__ float operator()(Affine map) const { return map.b; }
};

}  // namespace

// Plain pointers and `plus` are what select CUB's tuned policies and vector loads.
std::vector<Peer> sum_peers(const Problem& problem) {
  return cub_routes(problem, problem.input, problem.output, cuda::std::plus<>{});
}

std::vector<Peer> ema_peers(const Problem& problem, float k) {
  return cub_routes(problem, thrust::make_transform_iterator(problem.input, EncodeEma{k}),
                    thrust::make_transform_output_iterator(problem.output, DecodeFromZero{}),
                    ComposeAffine{});
}

std::string cccl_version() {
  return std::to_string(CCCL_MAJOR_VERSION) + "." + std::to_string(CCCL_MINOR_VERSION) + "." +
         std::to_string(CCCL_PATCH_VERSION);
}

}  // namespace scanjit::bench
