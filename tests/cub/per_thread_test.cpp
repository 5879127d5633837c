// A caller that is compiled as by `nvcc --default-stream per-thread`. It needs no GPU.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM 1

#include "scanjit/cub.hpp"
#include "tests/support/catch.hpp"

TEST_CASE("the null stream is the thread's own, and any other is itself") {
  CHECK(scanjit::detail::as_meant(nullptr) == cudaStreamPerThread);
  CHECK(scanjit::detail::as_meant(cudaStreamLegacy) == cudaStreamLegacy);
}
