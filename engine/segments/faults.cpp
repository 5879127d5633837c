// The host names the first bad offset. A device says only which rule was broken.
#include "engine/segments/faults.hpp"

#include <algorithm>
#include <span>

#include "engine/core/convert.hpp"
#include "engine/request/window.hpp"
#include "engine/segments/arrange.hpp"
#include "engine/segments/ranges.hpp"

namespace scanjit::engine {
namespace {

template <class T>
void validate(Job& job) {
  const std::span offsets(static_cast<const T*>(job.segments.offsets), job.segments.count + 1);
  if (offsets.front() != 0)
    refuse("bad-offsets", "offsets must start at 0, not at {}", offsets.front());
  // With no early exit, this vectorises.
  using Length = std::make_unsigned_t<T>;
  unsigned decreases = 0;
  Length longest = 0;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    decreases |= unsigned{offsets[i] < offsets[i - 1]};
    longest = std::max<Length>(longest, Length(offsets[i]) - Length(offsets[i - 1]));
  }
  job.longest = static_cast<std::int64_t>(longest);
  if (decreases != 0) {
    const auto at = std::ranges::is_sorted_until(offsets);
    refuse("bad-offsets", "offsets must never decrease, but offset {} is {} after {}",
           at - offsets.begin(), at[0], at[-1]);
  }
  if (offsets.back() != job.rows) {
    refuse("bad-offsets", "offsets must end at the number of rows, {}, not at {}", job.rows,
           offsets.back());
  }
}

void find_longest_range(Job& job) {
  const Ranges ranges(job.arrangement.value());
  std::uint64_t longest = 0;
  for (std::int64_t i = 0; i < job.segments.count; ++i)
    longest = std::max(longest, ranges[i].length);
  job.longest = static_cast<std::int64_t>(longest);
}

}  // namespace

void validate_host_bounds(Job& job) {
  if (!job.host_bounds) return;
  if (job.arrangement) {
    if (!job.device.is_cuda()) return find_longest_range(job);  // The run itself validates them.
    std::vector<std::int64_t> offsets(job.arrangement->count + 1);
    kernel::Verdict verdict{};
    arrange_on_host(*job.arrangement, {.offsets = offsets.data(), .verdict = &verdict});
    return check_verdict(verdict);
  }
  switch (job.segments.form) {
    case kernel::Segments::Form::Int32: return validate<std::int32_t>(job);
    case kernel::Segments::Form::UInt32: return validate<std::uint32_t>(job);
    default: return validate<std::int64_t>(job);
  }
}

void check_verdict(const kernel::Verdict& verdict) {
  using enum kernel::Fault;
  switch (verdict.fault) {
    case None: return;
    case Offsets:
      refuse("bad-offsets",
             "offsets must start at 0, never decrease, and end at the number of rows");
    case TooManySegments:
      refuse(
          "column-length",
          "there are {} segments, but a parameter, a state or a result with a value for each has "
          "room for fewer",
          verdict.segments);
    case OverlappingOutputs:
      refuse("overlap",
             "two ranges write the same output row; overlapping ranges need output begins that "
             "keep them apart, and cannot run in place");
    case RangeOutside:
      refuse("bad-offsets", "a range lies outside the rows of the inputs or the outputs");
    case IdOutside: refuse("bad-ids", "an id is negative, or not below the count of ids");
    case TooManyRows:
      refuse("column-length",
             "the ranges hold more rows than there is room for: in the outputs with 'keep', which "
             "may keep them all, or in the inputs for a gradient with ranges on a GPU");
    case BadLag: refuse_bad_lag();
    case Unordered:
      refuse("window",
             "the column that the window is on decreases within a segment, or is NaN; order the "
             "rows by it");
  }
}

}  // namespace scanjit::engine
