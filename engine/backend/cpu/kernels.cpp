// The CPU's kernels: which of them suit a job, and the templates that they are made from.
#include <fmt/format.h>

#include <limits>

#include "engine/backend/cpu/backend.hpp"
#include "engine/backend/cpu/cost.hpp"
#include "engine/codegen/lanes.hpp"

namespace scanjit::engine {
namespace {

// An odd number of 16 rows, or else the chunks would all fall in the same few sets of a cache. A
// tile of 7,680 rows stays in the second-level cache. Without maps a chunk may be longer, which
// makes the rows that a guess needs to converge a smaller share of it.
TileShape tile_for(const Bound& bound) {
  int bytes = 0;
  for (const Slot& slot : bound.signature.columns) bytes += ir::size_of(slot.type);
  static_assert(15 * 16 <= analysis::kMaxChunkRows);
  return {.chunks = 32,
          .batch = 16,
          .batches = !bound.plan.only_guesses() || bytes > 128 ? 15
                     : bytes > 8                               ? 31
                                                               : 63};
}

// No window of up to two leaves has a whole one between the chunks of its ends.
constexpr TileShape kLeaf{.chunks = 1, .batch = 176, .halo = 2 * 176};

std::vector<Instance> window_instances(const analysis::Plan& plan) {
  const auto instance = [](Entry entry, std::string_view name) {
    return Instance{entry, "cpu/window/window.hpp",
                    fmt::format("{}<Operator, {}>", name, kLeaf.rows())};
  };
  if (plan.window.value().shifts) return {instance(Entry::Slide, "shift_rows")};
  std::vector instances{instance(Entry::Slide, "slide_windows")};
  if (plan.levels > 0) instances.push_back(instance(Entry::Summarise, "build_tree"));
  return instances;
}

std::vector<Instance> instances_of(const Generated& code) {
  const int rows = code.variant.tile.chunk_rows();
  const auto tiled = [&](std::string_view name) {
    return fmt::format("{}<Operator, {}>", name, rows);
  };
  const std::string finish = "finish_run<Operator>";
  switch (code.variant.kernel) {
    case Kernel::BandLoop: return {{Entry::Loop, "cpu/bands.hpp", "run_bands<Operator>"}};
    case Kernel::GroupLoop: return {{Entry::Loop, "cpu/groups.hpp", "run_groups<Operator>"}};
    case Kernel::LaneLoop: return {{Entry::Loop, "cpu/lane_loop.hpp", "run_in_lanes<Operator>"}};
    case Kernel::Loop: return {{Entry::Loop, "cpu/finish.hpp", finish}};
    case Kernel::BackwardLoop:
      return {{Entry::Backward, "cpu/backward.hpp", "run_backward<Operator>"}};
    default: break;
  }
  std::vector<Instance> instances{
      code.guesses ? Instance{Entry::Scan, "cpu/speculative.hpp", tiled("speculate")}
                   : Instance{Entry::Scan, "cpu/scan.hpp", tiled("scan_tiles")},
      {Entry::Finish, "cpu/finish.hpp", finish}};
  if (code.checked) instances.push_back({Entry::Repair, "cpu/repair.hpp", tiled("repair_run")});
  return instances;
}

// A scan seldom needs a repair or the loop, which would be a third of its compile.
bool is_rare(const Generated& code, Entry entry) {
  if (code.variant.kernel != Kernel::Scan || entry == Entry::Scan) return false;
  return entry == Entry::Repair || !code.variant.access.signature.has_segment_outputs();
}

}  // namespace

std::vector<Candidate> CpuBackend::offer(const analysis::Plan& plan, const Form& form) const {
  if (form.access.signature.backward)
    return {sole_candidate({0, Kernel::BackwardLoop, form.access}, /*has_maps=*/false)};
  if (plan.window)
    return {sole_candidate({0, Kernel::Window, form.access, kLeaf}, plan.levels > 0)};
  std::vector<Candidate> candidates;
  const auto add = [&](std::string_view name, Strategy strategy, Kernel kernel) {
    Variant variant{.kernel = kernel, .access = form.access};
    const Bound bound = bind_for(plan, variant);
    if (kernel == Kernel::LaneLoop && is_huge(bound)) return;
    variant.tile = tile_for(bound);
    // With nothing to guess, speculation is the scan again.
    const bool repeats = kernel == Kernel::Speculate && !bound.plan.guesses();
    candidates.push_back({.name = repeats ? "scan" : name,
                          .strategy = strategy,
                          .cost = cost_on_cpu(bound, variant, form),
                          .rounds = kernel == Kernel::Scan && plan.rounds(),
                          .on_request = repeats && plan.obstacle() == nullptr,
                          .variant = variant});
  };
  if (plan.op.is_large()) {
    add("loop", Strategy::Serial, Kernel::Loop);
    return candidates;
  }
  if (plan.obstacle() == nullptr) add("scan", Strategy::Scan, Kernel::Scan);
  add("speculation", Strategy::Speculative, Kernel::Speculate);
  if (form.neighbours > 0 && !plan.op.keep) add("band-loop", Strategy::Serial, Kernel::BandLoop);
  if (form.interleaved && !plan.op.keep) {
    add("group-loop", Strategy::Serial, Kernel::GroupLoop);
    candidates.back().most_rows = std::numeric_limits<std::uint32_t>::max();  // As its ids have.
  }
  add("loop", Strategy::Serial, Kernel::Loop);
  if (!form.access.is_mapped() && !form.access.is_mirrored() && !plan.op.keep &&
      form.access.signature.snapshot_rows == 0)
    add("lane-loop", Strategy::Serial, Kernel::LaneLoop);
  return candidates;
}

Generated CpuBackend::generate(const Bound& bound, const Variant& variant) const {
  auto [code, text] = generate_operator(bound, variant);
  if (code.guesses) {
    // A tile mends its own seams, from the whole state that the tile before publishes.
    code.checked = false;
    code.descriptor_words += 2 + code.state_bytes / 8;
  }
  text = fmt::format("{}\ntemplate <>\ninline constexpr int64_t kCheckpointRows<Operator> = {};\n",
                     text, rows_between_checkpoints(bound));
  std::vector<Instance> usual;
  std::vector<Instance> rare;
  for (const Instance& each : bound.plan.window ? window_instances(bound.plan) : instances_of(code))
    (is_rare(code, each.entry) ? rare : usual).push_back(each);
  code.parts.push_back(make_part(usual, text, variant));
  if (!rare.empty()) code.parts.push_back(make_part(rare, text, variant));
  return std::move(code);
}

}  // namespace scanjit::engine
