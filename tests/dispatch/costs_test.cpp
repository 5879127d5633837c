// The real cost models, on cases where one kernel was measured to be far quicker than the others.
// Nothing is compiled.
#include "analysis/frontend/frontend.hpp"
#include "engine/backend/cpu/backend.hpp"
#include "engine/backend/cuda/backend.hpp"
#include "engine/dispatch/choose.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::engine {
namespace {

constexpr const char* kAverage =
    "float k = 0.1f; float step(float o, float x) { return o + k * (x - o); }";
constexpr const char* kEnvelope =
    "float step(float e, float x) { return e + (x > e ? 0.5f : 0.05f) * (x - e); }";
// Its map is a matrix of doubles.
constexpr const char* kFilter = R"(
  struct S { float w[6]; };
  S step(S s, float x, float y) {
    float error = y;
    for (int i = 0; i < 6; ++i) error -= s.w[i] * (x + i);
    for (int i = 0; i < 6; ++i) s.w[i] += 0.01f * error * (x + i);
    return s;
  }
  float emit(S s) { return s.w[0]; })";
// A hundred levels, whose scan takes a hundred times as long as the loop.
constexpr const char* kChain = R"(
  struct S { float a[100]; };
  S step(S s, float x) {
    for (float& a : s.a) x = a += 0.1f * (x - a);
    return s;
  }
  float emit(S s) { return s.a[99]; })";

constexpr std::int64_t kRows = 1 << 26;
constexpr Workload kOne{kRows, 1, kRows};
constexpr Workload kShort{kRows, kRows / 256, 512};
constexpr Workload kTiny{100, 1, 100};
constexpr Workload kFewLines{kRows, 256, kRows / 256, true, 256, 256};
constexpr Workload kFourLines{kRows, 4, kRows / 4, true, 4, 4};
constexpr Workload kManyLines{kRows, kRows / 64, 64, true, kRows / 64, kRows / 64};

TEST_CASE("each device takes the kernel that suits the operator and the segments") {
  runtime::ModuleCache cache({.max_bytes = 0});
  runtime::host::Workers workers(1);
  const CpuBackend cpu(cache, workers);
  const CudaBackend gpu(cache, {.architecture = 90, .multiprocessors = 132});
  struct Row {
    const Backend& backend;
    const char* source;
    Placement placement;
    Workload workload;
    std::string_view winner;
  };
  using enum Placement;
  const std::vector<Row> table{
      {gpu, kAverage, Packed, kOne, "scan"},
      {gpu, kAverage, Packed, kShort, "scan"},
      {gpu, kAverage, Packed, kTiny, "small-scan"},
      {gpu, kAverage, Packed, kFourLines, "axis-scan"},
      {gpu, kAverage, Packed, kFewLines, "band-scan"},
      {gpu, kAverage, Packed, kManyLines, "band-loop"},
      {gpu, kEnvelope, Packed, kFewLines, "band-loop"},
      {gpu, kEnvelope, Packed, kOne, "speculation"},
      {gpu, kEnvelope, Packed, kShort, "speculation"},
      {gpu, kFilter, Packed, kOne, "scan"},
      {gpu, kFilter, Packed, kShort, "loop"},
      {gpu, kFilter, Packed, {1 << 20, 1, 1 << 20}, "scan"},
      {cpu, kAverage, Packed, kOne, "scan"},
      {cpu, kAverage, Packed, kTiny, "loop"},
      {cpu, kAverage, Packed, kFewLines, "band-loop"},
      {cpu, kAverage, Packed, {kRows, 8, kRows / 8, true, 8, 8}, "band-loop"},
      {cpu, kAverage, Indexed, kShort, "group-loop"},
      {cpu, kEnvelope, Packed, kOne, "speculation"},
      {cpu, kFilter, Packed, kShort, "lane-loop"},
      {cpu, kChain, Packed, kOne, "loop"},
      {cpu, kChain, Packed, kShort, "loop"},
  };
  for (int row = 0; const auto& [backend, source, placement, workload, winner] : table) {
    INFO("row " << row++);
    const analysis::Plan plan = analysis::make_plan(analysis::lower(source));
    const bool has_lines = workload.lines > 1;
    const Form form{.access = {.signature = Signature::ordinary(plan.op),
                               .placement = placement,
                               .axes = has_lines ? 1 : 0},
                    .interleaved = placement != Packed,
                    .neighbours = has_lines ? static_cast<int>(std::min<std::int64_t>(
                                                  workload.lines, kMostNeighbours))
                                            : 0};
    const Conditions conditions{.kernels_differ = true, .has_lines = has_lines};
    const std::vector<Candidate> candidates =
        contenders(backend.offer(plan, form), conditions, true);
    CHECK(choose(candidates, conditions, workload).value().candidate->name == winner);
  }
}

}  // namespace
}  // namespace scanjit::engine
