// Prepare, validate, scan, repair, and leave the rest to the loop.
#include "engine/backend/schedule.hpp"

#include <algorithm>
#include <utility>

namespace scanjit::engine {
namespace {

class Scheduler {
 public:
  Scheduler(const Generated& code, const Job& job, const kernel::Problem& problem)
      : code_(code), job_(job), problem_(problem) {
    constexpr std::size_t kUsualSteps = 4;
    steps_.reserve(kUsualSteps);
  }

  std::vector<Step> steps() && {
    if (problem_.control != nullptr && !problem_.alone) {
      add(Entry::Prepare);
      if (code_.has(Entry::Validate) && needs_validation()) add(Entry::Validate);
    }
    if (code_.has(Entry::Backward)) {
      add(Entry::Backward);
      return std::move(steps_);
    }
    if (code_.has(Entry::Slide)) {
      slide();
      return std::move(steps_);
    }
    // A small run's scan closes it, even if there are no rows.
    if (!problem_.serial || code_.variant.small) scan();
    if (code_.has(Entry::Repair)) add(Entry::Repair);
    finish();
    return std::move(steps_);
  }

 private:
  void add(Entry entry, bool writes = true) { steps_.push_back({entry, writes, rehearsed_}); }

  // A scan validates offsets as it goes, which is too late if it follows them or works in place.
  [[nodiscard]] bool needs_validation() const {
    const bool unchecked =
        job_.request.segments.form() == Segments::Form::Offsets && !job_.host_bounds;
    return code_.guesses || problem_.loop_limit > 0 || problem_.by_length != nullptr ||
           (unchecked && (problem_.serial || job_.form.access.is_mapped() || job_.form.in_place));
  }

  // In place, a scan has to know that no seam fails before it overwrites the rows that a repair
  // would need.
  [[nodiscard]] bool checks_first() const {
    return code_.checked && !code_.recalls &&
           std::ranges::any_of(job_.overlaps, &Job::Overlap::row_for_row);
  }

  // Pieces run in any order, so each has to know how many rows those before it keep.
  [[nodiscard]] bool counts_pieces() const {
    return code_.keeps && problem_.pieces > 1 && problem_.segments.count > 1;
  }

  void scan() {
    // Guesses that mend themselves do so in pieces of whole segments.
    const bool counts_first = code_.guesses && !code_.checked && counts_pieces();
    const bool rehearses = checks_first() || counts_first;
    add(Entry::Scan, !rehearses);
    if (counts_first) add(Entry::Rank);
    if (rehearses) {
      rehearsed_ = true;
      add(Entry::Prepare);
      add(Entry::Scan);
    }
  }

  // Each call that builds the tree starts from the last level of the one before.
  void slide() {
    for (int level = 0; level < problem_.tree_levels - (level > 0); level += kernel::kLevelsAtOnce)
      steps_.push_back({.entry = Entry::Summarise, .tree_level = level});
    if (code_.has(Entry::Bridge) && problem_.tree_levels > 0) add(Entry::Bridge);
    add(Entry::Slide);
  }

  void finish() {
    // Only the device knows whether ranges hold any rows, or too many.
    const bool may_loop = problem_.serial || problem_.loop_limit > 0 ||
                          (code_.checked && code_.guesses && problem_.give_up_limit > 0) ||
                          (problem_.rows_are_bound && (code_.keeps || job_.output_rows == 0));
    const bool has_loop = code_.has(Entry::Loop);
    if (may_loop && counts_pieces()) {
      add(has_loop ? Entry::Loop : Entry::Finish, /*writes=*/false);
      add(Entry::Rank);
    }
    const Signature& signature = code_.variant.access.signature;
    const bool has_rest = may_loop || signature.has_segment_outputs() || signature.has_key();
    if (code_.has(Entry::Finish) && has_rest) add(Entry::Finish);
    if (has_loop) add(Entry::Loop);
  }

  const Generated& code_;
  const Job& job_;
  const kernel::Problem& problem_;
  std::vector<Step> steps_;
  bool rehearsed_ = false;
};

}  // namespace

std::vector<Step> schedule(const Generated& code, const Job& job, const kernel::Problem& problem) {
  return Scheduler(code, job, problem).steps();
}

}  // namespace scanjit::engine
