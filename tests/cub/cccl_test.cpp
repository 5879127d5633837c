// CCCL's environments, and CUB's own results.
#include <cuda/std/execution>
#include <random>

#include "tests/benchmarks/peers.hpp"
#include "tests/cub/support.hpp"

namespace scanjit::test {
namespace {

namespace determinism = ::cuda::execution::determinism;

struct Usage {
  int allocated = 0;
  int freed = 0;
  cudaStream_t stream = nullptr;
};

struct CountingResource {
  Usage* usage;

  void* allocate(::cuda::stream_ref stream, std::size_t bytes, std::size_t /*alignment*/) const {
    void* memory = nullptr;
    succeed(cudaMallocAsync(&memory, bytes, stream.get()));
    ++usage->allocated;
    usage->stream = stream.get();
    return memory;
  }
  void deallocate(::cuda::stream_ref stream, void* memory, std::size_t,
                  std::size_t) const noexcept {
    usage->freed += cudaFreeAsync(memory, stream.get()) == cudaSuccess ? 1 : 0;
  }
  static void* allocate_sync(std::size_t, std::size_t) { throw std::bad_alloc(); }
  static void deallocate_sync(void*, std::size_t, std::size_t) noexcept {}

  bool operator==(const CountingResource&) const = default;
  friend constexpr void get_property(const CountingResource&,
                                     ::cuda::mr::device_accessible) noexcept {}
};

struct Sums : Gpu {
  static constexpr int kRows = 1 << 20;

  template <class Draw>
  static std::vector<float> draw_rows(Draw draw) {
    std::mt19937 random;
    std::vector<float> values(kRows);
    for (float& value : values) value = static_cast<float>(draw(random));
    return values;
  }

  std::vector<float> whole_numbers = draw_rows(std::uniform_int_distribution(-9, 9));
  std::vector<int> bounds{0, 1, 1, 7680, 7681, 400'000, kRows};
  OnGpu<float> in{whole_numbers};
  OnGpu<float> out{std::vector<float>(kRows)};
  OnGpu<int> offsets{bounds};

  template <class Env>
  std::vector<float> run(const Env& env) {
    out.write(std::vector<float>(kRows));
    succeed(Segmented::InclusiveSegmentedSum(in.get(), out.get(), offsets.get(), offsets.get() + 1,
                                             std::ssize(bounds) - 1, env));
    return out.read();
  }
};

TEST_CASE_METHOD(Sums, "the results equal CUB's") {
  const std::vector<float> ours = run(cudaStream_t{});
  out.write(std::vector<float>(kRows));
  const OnGpu unused_keys(std::vector(kRows, 0));
  const bench::Problem problem{in.get(),      out.get(),         kRows,
                               offsets.get(), bounds.size() - 1, unused_keys.get()};
  const bench::Peer cub = bench::sum_peers(problem).front();
  REQUIRE(cub.name == "CUB segmented");
  cub.launch();
  CHECK(std::ranges::equal(out.read(), ours));
}

TEST_CASE_METHOD(Sums, "an environment gives the stream and the memory") {
  const Stream stream = make_stream();
  const std::vector<float> expected = running_sums(whole_numbers, bounds);
  const ::cuda::stream_ref reference(stream.get());
  CHECK(std::ranges::equal(run(reference), expected));
  CHECK(std::ranges::equal(run(::cuda::std::execution::env<>{}), expected));

  Usage usage;
  const CountingResource resource{&usage};
  const auto repeatable = ::cuda::execution::require(determinism::run_to_run);
  const ::cuda::std::execution::prop memory{::cuda::mr::get_memory_resource, resource};
  CHECK(std::ranges::equal(run(::cuda::std::execution::env{reference, memory, repeatable}),
                           expected));
  CHECK(usage.allocated > 0);
  CHECK(usage.stream == stream.get());

  const int before = usage.allocated;
  CHECK(std::ranges::equal(run(resource), expected));
  CHECK(usage.allocated > before);
  CHECK(usage.freed == usage.allocated);

  const auto pool = ::cuda::device_default_memory_pool(::cuda::devices[0]);
  CHECK(
      std::ranges::equal(run(::cuda::std::execution::env{reference, pool, repeatable}), expected));
}

TEST_CASE_METHOD(Sums, "rounded sums repeat, and between GPUs are the loop's own") {
  const std::vector<float> values = draw_rows(std::uniform_real_distribution(-1., 1.));
  in.write(values);
  const auto repeatable = ::cuda::execution::require(determinism::run_to_run);
  CHECK(std::ranges::equal(run(repeatable), run(repeatable)));
  const auto portable = ::cuda::execution::require(determinism::gpu_to_gpu);
  CHECK(
      std::ranges::equal(run(::cuda::std::execution::env{portable}), running_sums(values, bounds)));
}

}  // namespace
}  // namespace scanjit::test
