// A scan where there is a monoid, and otherwise the loop.
#include "engine/launch/strategy.hpp"

#include <algorithm>

namespace scanjit::engine {
namespace {

using Kernel = Variant::Kernel;

// Along a strided axis, a warp's tile has over 1,000 rows. Shorter segments would waste it.
constexpr std::int64_t kShortestLine = 400;
constexpr std::int64_t kFewestLines = 4;

bool is_crosswise(const Job& job) {
  return job.placement.kind == kernel::Placement::Kind::Axis &&
         job.placement.inner_stride < job.placement.step;
}

bool suits_lines(const analysis::Plan& plan, const Job& job) {
  return is_crosswise(job) && job.segments.length >= kShortestLine &&
         job.segments.count >= kFewestLines && plan.history == 0 && !plan.op.keep;
}

// Heads that a scan finds for itself cost no pass of their own, but have no numbers or offsets.
bool suits_key(const analysis::Plan& plan, const Job& job) {
  const Segments::Form form = job.request.segments.form();
  return (form == Segments::Form::Heads || form == Segments::Form::Runs) && !job.form.is_mapped() &&
         !plan.op.keep && !job.overwrites_keys && (job.overlaps.empty() || !plan.seam.agrees);
}

}  // namespace

bool rounds(const analysis::Plan& plan) {
  return std::ranges::any_of(plan.stages, [](const analysis::Stage& stage) {
    const auto* monoid = std::get_if<analysis::Monoid>(&stage.method);
    return monoid != nullptr && monoid->fidelity == analysis::Monoid::Fidelity::Rounded;
  });
}

std::vector<Variant> choose_variants(const analysis::Plan& plan, Strategy strategy, bool exact,
                                     int architecture, const Job* job) {
  const Variant plain{.architecture = architecture, .form = job != nullptr ? job->form : Form{}};
  const bool on_gpu = plain.is_cuda() && job != nullptr;
  std::vector<Variant> variants;

  // A thread for each of many short, neighbouring segments is coalesced as it is.
  const bool loop_is_better = on_gpu && is_crosswise(*job) && job->segments.length < kShortestLine;
  const bool can_scan = plan.obstacle() == nullptr && !(exact && rounds(plan));
  if (can_scan && (strategy == Strategy::Scan || (strategy == Strategy::Auto && !loop_is_better))) {
    if (on_gpu && suits_lines(plan, *job)) variants.emplace_back(plain).lines = true;
    if (on_gpu && suits_key(plan, *job)) {
      const Segments& segments = job->request.segments;
      variants.emplace_back(plain).form.key = {segments.columns()[0].type(),
                                               segments.form() == Segments::Form::Heads};
    }
    variants.push_back(plain);
  }
  if (strategy == Strategy::Auto || strategy == Strategy::Serial)
    variants.emplace_back(plain).kernel = Kernel::Serial;
  return variants;
}

Strategy strategy_of(const Variant& variant) {
  return variant.kernel == Kernel::Scan ? Strategy::Scan : Strategy::Serial;
}

}  // namespace scanjit::engine
