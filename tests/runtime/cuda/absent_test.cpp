// What a build with no CUDA Toolkit says when it is asked for a GPU.
#include "runtime/cuda/device.hpp"
#include "runtime/module_cache.hpp"
#include "tests/runtime/support.hpp"

namespace scanjit::runtime::cuda {

TEST_CASE("a CPU-only build says so, and takes all memory for the host's") {
  test::check_failure(Failure::Cause::Unavailable, "CPU-only", [] { devices(); });
  test::check_failure(Failure::Cause::Unavailable, "CPU-only",
                      [] { ModuleCache({}).for_cuda({}, 90); });
  const int local = 0;
  CHECK_FALSE(device_holding(&local));
}

}  // namespace scanjit::runtime::cuda
