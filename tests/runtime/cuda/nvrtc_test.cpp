// Compiling for a GPU, on a machine that need not have one.
#include "runtime/cuda/nvrtc.hpp"

#include <dlfcn.h>

#include "runtime/cuda/device.hpp"
#include "runtime/module_cache.hpp"
#include "tests/runtime/support.hpp"

namespace scanjit::runtime::cuda {
namespace {

using test::contains;

Unit product_plus() {
  return {
      .source = R"(#include "cuda/step.cuh"
                       extern "C" __global__ void k(float* x) { x[0] = step(x[0], x[1], x[2]); })",
      .headers = {{"cuda/step.cuh", "auto step(auto a, auto b, auto c) { return a * b + c; }"}}};
}

TEST_CASE("NVRTC compiles C++20 with plain functions, and fuses nothing") {
  const std::string ptx = compile_to_ptx(product_plus(), 90);
  CHECK_THAT(ptx, contains(".target sm_90") && contains("mul.rn.f32") && !contains("fma."));
  CHECK(ptx.find('\0') == std::string::npos);
  CHECK(compile_to_cubin(product_plus(), 90).starts_with("\177ELF"));
}

TEST_CASE("NVRTC's refusals give the reason") {
  test::check_failure(Failure::Cause::Compiler, "\"missing\" is undefined",
                      [] { compile_to_cubin({"int f() { return missing; }"}, 90); });
  test::check_failure(Failure::Cause::BadTarget, "cannot compile for sm_12; it knows sm_",
                      [] { ModuleCache({}).for_cuda(product_plus(), 12); });
}

TEST_CASE("each architecture has its own entry in the cache") {
  ModuleCache cache({});
  CHECK(cache.for_cuda(product_plus(), 80).origin == Origin::Compiler);
  CHECK(cache.for_cuda(product_plus(), 90).origin == Origin::Compiler);
  CHECK(cache.for_cuda(product_plus(), 80).origin == Origin::Memory);
  CHECK_THAT(cubin_recipe(90), contains(nvrtc_version()));
}

TEST_CASE("asking where memory is does not load the driver") {
  const auto loaded = [] { return ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr; };
  const bool before = loaded();
  CHECK_FALSE(device_holding(&before));
  CHECK(loaded() == before);
}

}  // namespace
}  // namespace scanjit::runtime::cuda
