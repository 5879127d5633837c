// Prepare, validate, scan until the states are right, and leave the rest to the loop.
#include "engine/backend/schedule.hpp"

#include <algorithm>
#include <utility>

namespace scanjit::engine {
namespace {

// Each reach comes twice, the second time shifted by half, so that between them they mend every
// stretch of up to half a reach, and all such stretches at once.
std::vector<kernel::Round> mending_rounds(std::int64_t tiles) {
  constexpr std::int64_t kGrowth = 16;
  std::vector<kernel::Round> rounds;
  const auto add = [&](std::int64_t reach, std::int64_t shift) {
    rounds.push_back({static_cast<int>(rounds.size()), reach, shift});
  };
  for (std::int64_t reach = kGrowth; 2 * reach < tiles; reach *= kGrowth) {
    add(reach, 0);
    add(reach, reach / 2);
  }
  if (tiles > 1) add(tiles, 0);
  return rounds;
}

class Scheduler {
 public:
  Scheduler(const Generated& code, const Job& job, const kernel::Problem& problem)
      : code_(code), job_(job), problem_(problem) {
    constexpr std::size_t kUsualSteps = 4;
    steps_.reserve(kUsualSteps);
  }

  std::vector<Step> steps() && {
    add(Entry::Prepare);
    if (code_.has(Entry::Validate) && needs_validation()) add(Entry::Validate);
    if (!problem_.serial) scan_until_right();
    finish();
    return std::move(steps_);
  }

 private:
  void add(Entry entry, bool writes = true, kernel::Round round = {}) {
    steps_.push_back({entry, writes, mended_, rehearsed_, round});
  }

  // A scan validates offsets as it goes, which is too late if it follows them or works in place.
  [[nodiscard]] bool needs_validation() const {
    const bool unchecked =
        job_.request.segments.form() == Segments::Form::Offsets && !job_.host_bounds;
    return code_.guesses() || problem_.loop_limit > 0 ||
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

  void scan_until_right() {
    // Guesses that mend themselves do so in pieces of whole segments.
    const bool counts_first = code_.guesses() && !code_.has(Entry::Mend) && counts_pieces();
    const bool rehearses = checks_first() || counts_first;
    add(Entry::Scan, !rehearses);
    if (code_.has(Entry::Mend)) mend(rehearses);
    if (counts_first) add(Entry::Rank);
    if (rehearses) {
      rehearsed_ = true;
      add(Entry::Prepare);
      add(Entry::Scan);
    }
  }

  void mend(bool rehearses) {
    // Otherwise mending only finds the state that enters each tile, for another scan to start from.
    const bool mends_outputs = !rehearses && !code_.scans_after_guess;
    for (const kernel::Round& round : mending_rounds(problem_.tiles))
      add(Entry::Mend, mends_outputs, round);
    mended_ = true;
    if (mends_outputs) return;
    add(Entry::Prepare);
    add(Entry::Scan, !rehearses);
  }

  void finish() {
    // Only the device knows whether ranges hold any rows, or too many.
    const bool may_loop = code_.checked || problem_.serial || problem_.loop_limit > 0 ||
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
  bool mended_ = false;
  bool rehearsed_ = false;
};

}  // namespace

std::vector<Step> schedule(const Generated& code, const Job& job, const kernel::Problem& problem) {
  return Scheduler(code, job, problem).steps();
}

}  // namespace scanjit::engine
