// Tile shapes against the limits of every GPU that NVRTC knows.
#include "engine/backend/cuda/tuning.hpp"

#include <regex>

#include "analysis/frontend/frontend.hpp"
#include "engine/backend/cuda/backend.hpp"
#include "engine/backend/cuda/grid.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "scanjit/engine.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

// From NVIDIA's table of compute capabilities: what one block may ask for.
int most_shared_bytes(int architecture) {
  if (architecture < 80) return 64 << 10;
  if (architecture == 80 || architecture == 87) return 163 << 10;
  return architecture >= 90 && architecture < 120 ? 227 << 10 : 99 << 10;
}

int static_shared_bytes(const std::string& ptx) {
  const std::regex variable(R"(\.shared \.align \d+ \.b8 \w+\[(\d+)\])");
  int bytes = 0;
  for (std::sregex_iterator each(ptx.begin(), ptx.end(), variable), end; each != end; ++each)
    bytes += std::stoi((*each)[1]);
  return bytes;
}

engine::Generated scan_for(const analysis::Plan& plan, int architecture) {
  runtime::ModuleCache unused({.max_bytes = 0});
  const engine::Access access{analysis::Signature::ordinary(plan.op)};
  const engine::Bound bound = analysis::bind(plan, access.signature);
  const engine::TileShape tile =
      engine::choose_tile(bound, engine::Kernel::Scan, {.architecture = architecture}).value();
  return engine::CudaBackend(unused, {.architecture = architecture})
      .generate(bound, {architecture, engine::Kernel::Scan, access, tile});
}

TEST_CASE("a scan builds for every GPU, and its resident blocks fit there", "[.nvrtc]") {
  if (inspect_machine().nvrtc_version.empty()) skip_program("there is no NVRTC");
  const analysis::Plan plan =
      analysis::make_plan(analysis::lower("int step(int s, int x) { return s + x; }"));
  const int fixed =
      static_shared_bytes(runtime::cuda::compile_to_ptx(scan_for(plan, 90).parts[0].unit, 90));
  REQUIRE(fixed > 0);
  for (const int architecture : runtime::cuda::nvrtc_architectures()) {
    CAPTURE(architecture);
    const engine::Generated code = scan_for(plan, architecture);
    CHECK(code.variant.tile.resident * (fixed + engine::shared_bytes(code, engine::Entry::Scan)) <=
          most_shared_bytes(architecture));
    // An instruction that a GPU lacks becomes a call into the driver.
    const std::string cubin = runtime::cuda::compile_to_cubin(code.parts[0].unit, architecture);
    CHECK(cubin.starts_with("\177ELF"));
    CHECK(cubin.find("__cuda_syscall") == std::string::npos);
  }
}

TEST_CASE("the kernels that know no operator come with the library", "[.nvrtc]") {
  if (inspect_machine().nvrtc_version.empty()) skip_program("there is no NVRTC");
  const analysis::Plan plan =
      analysis::make_plan(analysis::lower("int step(int s, int x) { return s + x; }"));
  runtime::ModuleCache empty({.max_bytes = 0});
  const runtime::Unit unit = scan_for(plan, 90).parts.back().unit;
  for (const int architecture : runtime::cuda::nvrtc_architectures())
    CHECK(empty.for_cuda(unit, architecture).origin == runtime::Origin::Disk);
  const std::string recipe = runtime::cuda::cubin_recipe(90);
  const auto found = std::ranges::find(unit.cubins, recipe, &runtime::Prebuilt::recipe);
  REQUIRE(found != unit.cubins.end());
  CHECK((found->code == runtime::cuda::compile_to_cubin(unit, 90)));

  runtime::Unit foreign = unit;
  const runtime::Prebuilt other[] = {{"another NVRTC", found->code}};
  foreign.cubins = other;
  CHECK(runtime::ModuleCache({.max_bytes = 0}).for_cuda(foreign, 90).origin ==
        runtime::Origin::Compiler);
}

TEST_CASE("tiles follow the shared memory that a GPU reports, or else its architecture's") {
  const analysis::Plan plan =
      analysis::make_plan(analysis::lower("int step(int s, int x) { return s + x; }"));
  const auto tile = [&](const runtime::cuda::Device& gpu) {
    return engine::choose_tile(analysis::bind(plan, analysis::Signature::ordinary(plan.op)),
                               engine::Kernel::Scan, gpu);
  };
  const auto large = tile({.architecture = 90});
  CHECK(large != tile({.architecture = 120}));
  CHECK(large == tile({.architecture = 110}));
  CHECK(large == tile({.architecture = 90, .shared_bytes = 228 << 10}));
  CHECK(large == tile({.architecture = 130, .shared_bytes = 228 << 10}));
}

}  // namespace
}  // namespace scanjit::test
