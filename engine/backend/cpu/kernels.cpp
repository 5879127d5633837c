// The CPU's kernels: which of them suit a job, and the templates that they are made from.
#include <fmt/format.h>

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
  const bool only_guesses = bound.plan.guesses() && bound.plan.levels == 1;
  static_assert(15 * 16 <= analysis::kMaxChunkRows);
  return {.chunks = 32,
          .batch = 16,
          .batches = !only_guesses || bytes > 128 ? 15
                     : bytes > 8                  ? 31
                                                  : 63};
}

std::vector<Instance> instances_of(const Generated& code) {
  const int rows = code.variant.tile.chunk_rows();
  const auto tiled = [&](std::string_view name) {
    return fmt::format("{}<Operator, {}>", name, rows);
  };
  const std::string finish = "finish_run<Operator>";
  switch (code.variant.kernel) {
    case Kernel::BandLoop: return {{Entry::Loop, "cpu/interleaved.hpp", "run_bands<Operator>"}};
    case Kernel::GroupLoop: return {{Entry::Loop, "cpu/interleaved.hpp", "run_groups<Operator>"}};
    case Kernel::LaneLoop: return {{Entry::Loop, "cpu/lane_loop.hpp", "run_in_lanes<Operator>"}};
    case Kernel::Loop: return {{Entry::Loop, "cpu/finish.hpp", finish}};
    default: break;
  }
  std::vector<Instance> instances{
      code.guesses ? Instance{Entry::Scan, "cpu/speculative.hpp", tiled("speculate")}
                   : Instance{Entry::Scan, "cpu/scan.hpp", tiled("scan_tiles")},
      {Entry::Finish, "cpu/finish.hpp", finish}};
  if (code.checked) instances.push_back({Entry::Repair, "cpu/repair.hpp", tiled("repair_run")});
  return instances;
}

}  // namespace

std::vector<Candidate> CpuBackend::offer(const analysis::Plan& plan, const Form& form) const {
  std::vector<Candidate> candidates;
  const auto add = [&](std::string_view name, Strategy strategy, Kernel kernel,
                       const Bound& bound) -> Candidate& {
    const Variant variant{.kernel = kernel, .access = form.access, .tile = tile_for(bound)};
    return candidates.emplace_back(Candidate{.name = name,
                                             .strategy = strategy,
                                             .cost = cost_on_cpu(bound, variant, form),
                                             .variant = variant});
  };
  const Bound bound = bind_for(plan, Kernel::Scan, form.access.signature);
  if (plan.op.is_large()) {
    add("loop", Strategy::Serial, Kernel::Loop, bound);
    return candidates;
  }
  const bool scans = plan.obstacle() == nullptr;
  if (scans) add("scan", Strategy::Scan, Kernel::Scan, bound).rounds = plan.rounds();

  // With nothing to guess, speculation is the scan again.
  const Bound speculative = bind_for(plan, Kernel::Speculate, form.access.signature);
  const bool guesses = speculative.plan.guesses();
  add(guesses ? "speculation" : "scan", Strategy::Speculative, Kernel::Speculate, speculative)
      .on_request = scans && !guesses;

  if (form.interleaved && !plan.op.keep) {
    const bool axis = form.access.placement == Placement::Axis;
    add(axis ? "band-loop" : "group-loop", Strategy::Serial,
        axis ? Kernel::BandLoop : Kernel::GroupLoop, bound);
  }
  add("loop", Strategy::Serial, Kernel::Loop, bound);
  if (!form.access.is_mapped() && !plan.op.keep && !is_huge(bound))
    add("lane-loop", Strategy::Serial, Kernel::LaneLoop, bound);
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
  code.parts.push_back(make_part(instances_of(code), text, variant));
  return std::move(code);
}

}  // namespace scanjit::engine
