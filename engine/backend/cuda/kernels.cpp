// The GPU's kernels: which of them suit a job, and the templates that they are made from.
#include <fmt/format.h>

#include "engine/backend/arguments.hpp"
#include "engine/backend/cuda/backend.hpp"
#include "engine/backend/cuda/backward.hpp"
#include "engine/backend/cuda/cost.hpp"
#include "engine/backend/cuda/prebuild/prebuilt.hpp"
#include "engine/backend/cuda/tuning.hpp"
#include "engine/backend/cuda/window.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

class Offer {
 public:
  Offer(const analysis::Plan& plan, const Form& form, const runtime::cuda::Device& gpu)
      : plan_(plan), form_(form), gpu_(gpu) {}

  std::vector<Candidate> candidates() && {
    if (plan_.obstacle() == nullptr) add_scans();
    if (!plan_.op.is_large()) add_speculation();
    add_loops();
    return std::move(candidates_);
  }

 private:
  [[nodiscard]] Bound bind(Kernel kernel, const Signature& signature) const {
    return bind_for(plan_, {gpu_.architecture, kernel, {signature}});
  }

  // Null if the operator's rows or maps are too large for a block.
  Candidate* add(std::string_view name, Strategy strategy, Kernel kernel, const Bound& bound) {
    const std::optional<TileShape> tile = choose_tile(bound, kernel, gpu_, form_.neighbours);
    if (!tile) return nullptr;
    Variant variant{gpu_.architecture, kernel, form_.access, *tile};
    variant.access.signature = bound.signature;
    return &candidates_.emplace_back(
        Candidate{.name = name,
                  .strategy = strategy,
                  .cost = cost_on_cuda(bound, variant, form_, gpu_),
                  .rounds = strategy == Strategy::Scan && plan_.rounds(),
                  .variant = variant});
  }

  [[nodiscard]] bool is_crosswise() const { return form_.neighbours > 0 && !plan_.op.keep; }

  // Only the kernel that comes with the loop in bands can hand over to it.
  [[nodiscard]] bool has_own_loop() const { return !is_crosswise(); }

  void add_scans() {
    const Bound bound = bind(Kernel::Scan, form_.access.signature);
    if (is_crosswise()) {
      if (Candidate* bands = add("band-scan", Strategy::Scan, Kernel::BandScan, bound)) {
        bands->takes_loop = true;
        bands->variant.with_loop = bound.plan.seam.agrees || !form_.regular;
      }
      if (plan_.history == 0 && !form_.divided)
        add("axis-scan", Strategy::Scan, Kernel::AxisScan, bound);
    }
    // Heads that a scan finds for itself cost no pass of their own, but have no numbers or offsets.
    if (form_.key && !form_.access.is_mapped() && !plan_.op.keep && !plan_.has_clocks() &&
        !(form_.in_place && plan_.seam.agrees)) {
      Signature keyed = form_.access.signature;
      keyed.columns.push_back(*form_.key);
      add_sizes("keyed-scan", "small-keyed-scan", bind(Kernel::Scan, keyed));
    }
    add_sizes("scan", "small-scan", bound);
  }

  void add_sizes(std::string_view name, std::string_view small_name, const Bound& bound) {
    Candidate* large = add(name, Strategy::Scan, Kernel::Scan, bound);
    if (large == nullptr) return;
    Candidate small = *large;
    large->takes_loop = !bound.signature.has_key() && has_own_loop();
    if (!has_small_scan(bound.plan)) return;
    small.name = small_name;
    small.most_rows = kSmallRows;
    small.variant.tile = small_tile(small.variant.tile);
    small.variant.small = true;
    candidates_.insert(candidates_.end() - 1, small);
  }

  void add_speculation() {
    const Bound bound = bind(Kernel::Speculate, form_.access.signature);
    const bool guesses = bound.plan.guesses();
    Candidate* added =
        add(guesses ? "speculation" : "scan", Strategy::Speculative, Kernel::Speculate, bound);
    if (added == nullptr) return;
    added->takes_loop = has_own_loop();
    added->variant.with_loop = guesses;
    // With nothing to guess, it is the scan again.
    added->on_request = !guesses || is_slow_to_copy(plan_);
  }

  void add_loops() {
    const Bound bound = bind(Kernel::Loop, form_.access.signature);
    Candidate* bands =
        is_crosswise() ? add("band-loop", Strategy::Serial, Kernel::BandLoop, bound) : nullptr;
    if (bands != nullptr) bands->suits_any_length = true;
    const bool lacks_bands = is_crosswise() && bands == nullptr;
    if (add("loop", Strategy::Serial, Kernel::Loop, bound) == nullptr || lacks_bands)
      add("direct-loop", Strategy::Serial, Kernel::DirectLoop, bound);
  }

  const analysis::Plan& plan_;
  const Form& form_;
  const runtime::cuda::Device& gpu_;
  std::vector<Candidate> candidates_;
};

Instance finish(Entry entry) {
  return {entry, "cuda/finish.cuh", "kHelperThreads, 1, finish_run<Operator>"};
}

Instance loop(const Generated& code) {
  if (code.keeps) return finish(Entry::Loop);
  if (code.variant.in_bands()) {
    return {Entry::Loop, "cuda/bands/loop.cuh",
            fmt::format("kLanes, 1, run_bands<Operator, {}, {}>", code.variant.tile.band_batch,
                        code.row_bytes)};
  }
  const int slice = code.variant.tile.slice;
  return {Entry::Loop, "cuda/loop/serial.cuh",
          slice > 0 ? fmt::format("kLanes, 1, run_segments<Operator, {}, {}>", slice,
                                  code.variant.tile.slice_bytes(code.moved_bytes))
                    : "kHelperThreads, 1, run_directly<Operator>"};
}

std::vector<Instance> band_scan(const Generated& code) {
  const TileShape& tile = code.variant.tile;
  std::vector<Instance> instances{
      {Entry::Scan, "cuda/bands/scan.cuh",
       fmt::format("{}, {}, scan_bands<Operator, BandShape<{}, {}, {}, {}>>", tile.chunks,
                   tile.resident, tile.tile_chunks(), tile.batch, tile.batches, code.row_bytes)}};
  if (code.variant.with_loop) instances.push_back(loop(code));
  return instances;
}

std::vector<Instance> instances_of(const Generated& code) {
  const Variant& variant = code.variant;
  if (variant.is_backward()) return {backward_instance(code)};
  if (variant.is_loop()) return {loop(code)};
  if (variant.in_bands()) return band_scan(code);
  const TileShape& tile = variant.tile;
  const bool along_axis = variant.kernel == Kernel::AxisScan;
  const auto tiled = [&](std::string_view function, std::string_view geometry, int threads,
                         int padding) {
    return fmt::format("{0}, {1}, {2}<Operator, TileShape<{3}, {0}, {4}, {5}, {6}, {7}>>", threads,
                       tile.resident, function, geometry, tile.batch, tile.batches, tile.halo,
                       padding);
  };
  std::vector<Instance> instances{
      {Entry::Scan, variant.small ? "cuda/small.cuh" : "cuda/scan.cuh",
       tiled(variant.small ? "scan_small" : "scan_tile", along_axis ? "LineTiles" : "Span",
             tile.chunks, tile.padding)}};
  if (code.checked && !variant.small)
    instances.push_back(
        {Entry::Repair, "cuda/repair/repair.cuh",
         tiled("repair_run", along_axis ? "LineTile" : "Span", tile.tile_chunks(), 0)});

  // With `keep`, the kernel that finishes is the loop itself. A repair closes the run too, and so
  // does a small scan.
  const bool has_loop = variant.with_loop && !code.keeps;
  const bool may_loop = code.keeps || variant.access.placement == Placement::Ranges;
  const Signature& signature = variant.access.signature;
  const bool closes = !variant.small && (signature.has_segment_outputs() || signature.has_key());
  if (!has_loop && (may_loop || (closes && !code.checked)))
    instances.push_back(finish(Entry::Finish));
  if (has_loop) instances.push_back(loop(code));
  return instances;
}

void check_arguments_fit(const Generated& code) {
  constexpr std::size_t kMostBytes = 32'764;
  const Access& access = code.variant.access;
  const std::size_t views =
      access.signature.columns.size() * (access.placement == Placement::Sorted ? 2 : 1);
  const std::size_t room = kMostBytes - sizeof(kernel::Problem) - 8 * views * view_words(access);
  if (code.uniforms.bytes() > room) {
    refuse("too-large",
           "the operator's parameters take {} bytes, and a GPU's kernel has room for {}; make a "
           "table 'const', or run on the CPU",
           code.uniforms.bytes(), room);
  }
}

}  // namespace

std::vector<Candidate> CudaBackend::offer(const analysis::Plan& plan, const Form& form) const {
  if (form.access.signature.backward) return {backward_candidate(plan, form, gpu_)};
  if (plan.window) {
    Variant variant{gpu_.architecture, Kernel::Window, form.access};
    variant.tile = window_tile(bind_for(plan, variant), gpu_);
    return {sole_candidate(variant, variant.tile.rows() > 0)};
  }
  return Offer(plan, form, gpu_).candidates();
}

Generated CudaBackend::generate(const Bound& bound, const Variant& variant) const {
  auto [code, text] = generate_operator(bound, variant);
  check_arguments_fit(code);
  for (const Instance& instance :
       bound.plan.window ? window_instances(bound.plan, variant.tile) : instances_of(code))
    code.parts.push_back(make_part({&instance, 1}, text, variant));
  runtime::Unit helpers = make_unit(kHelperSource, variant);
  helpers.cubins = helper_cubins();
  code.parts.push_back({helpers, {Entry::Prepare, Entry::Validate, Entry::Rank}});
  return std::move(code);
}

}  // namespace scanjit::engine
