// What a profiler sees of the library.
#include <dlfcn.h>

#include <cstdlib>

#include "tests/guest/support.hpp"

namespace scanjit::test {
namespace {

TEST_CASE("a profiler sees analysis, compiling and runs by name") {
  ::setenv("NVTX_INJECTION64_PATH", SCANJIT_PROFILER, /*overwrite=*/1);
  const Scan scan = compile_hash(Engine(), 3);
  REQUIRE(matches_the_loop(scan, 3));
  REQUIRE(matches_the_loop(scan, 3));

  void* profiler = ::dlopen(SCANJIT_PROFILER, RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(profiler != nullptr);
  const auto recorded = reinterpret_cast<const char* (*)()>(::dlsym(profiler, "recorded_ranges"));
  CHECK(std::string(recorded()) == "[scanjit analyse][scanjit compile][scanjit run][scanjit run]");
}

}  // namespace
}  // namespace scanjit::test
