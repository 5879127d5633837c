// Arranges segments on the CPU.
#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "engine/core/cancellation.hpp"
#include "engine/segments/arrange.hpp"
#include "engine/segments/keys.hpp"
#include "engine/segments/numbering.hpp"
#include "engine/segments/ranges.hpp"

namespace scanjit::engine {
namespace {

using kernel::Fault;
using kernel::Verdict;

[[gnu::always_inline]] inline void for_rows(const Arrangement& arrangement, auto visit) {
  for_each_index(arrangement.rows, arrangement.cancellation, visit);
}

/// Checks for cancellation as it goes, if it is long enough for that to matter.
template <class T, class Less>
void sort(std::vector<T>& values, Cancellation* cancellation, Less less) {
  constexpr std::size_t kMany = 1 << 20;
  if (cancellation == nullptr || values.size() < kMany)
    return std::sort(values.begin(), values.end(), less);
  std::size_t compared = 0;
  std::sort(values.begin(), values.end(), [&](const T& a, const T& b) {
    if (++compared % kMany == 0) cancellation->check();
    return less(a, b);
  });
}

bool outputs_overlap(const Ranges& ranges, const Arrangement& arrangement) {
  std::vector<Range> written;
  for (std::int64_t index = 0; index < arrangement.count; ++index) {
    if (const Range range = ranges[index]; range.length > 0) written.push_back(range);
  }
  sort(written, arrangement.cancellation,
       [](const Range& a, const Range& b) { return a.output < b.output; });
  return std::ranges::adjacent_find(written, [](const Range& a, const Range& b) {
           return a.output + a.length > b.output;
         }) != written.end();
}

Verdict arrange_ranges(const Arrangement& arrangement, std::int64_t* offsets) {
  const Ranges ranges(arrangement);
  std::uint64_t total = 0;
  std::uint64_t written_to = 0;
  bool ascending = true;
  bool packed = true;
  offsets[0] = 0;
  for (std::int64_t index = 0; index < arrangement.count; ++index) {
    const Range range = ranges[index];
    packed = packed && ranges.follows_on(index);
    total = add_lengths(total, range.length);
    offsets[index + 1] = static_cast<std::int64_t>(total);
    if (range.length == 0) continue;
    ascending = ascending && range.output >= written_to;
    written_to = range.output + range.length;
  }
  if (total == kOutside) return {arrangement.count, Fault::RangeOutside};
  const bool overlap =
      arrangement.output_rows >= 0 && !ascending && outputs_overlap(ranges, arrangement);
  return {arrangement.count, overlap ? Fault::OverlappingOutputs : Fault::None, packed};
}

Verdict arrange_runs(const Arrangement& arrangement, std::int64_t* offsets) {
  const Keys keys(arrangement.columns[0]);
  const bool are_flags = arrangement.form == Segments::Form::Heads;
  std::int64_t found = 0;
  std::uint64_t previous = 0;
  for (std::int64_t row = 0; row < arrangement.rows; ++row) {
    const std::uint64_t key = keys[row];
    if (row == 0 || key != (are_flags ? keys.zero() : previous)) {
      if (found < arrangement.count) offsets[found] = row;
      ++found;
    }
    previous = key;
  }
  if (found > arrangement.count) return {found, Fault::TooManySegments};
  offsets[found] = arrangement.rows;
  return {found, Fault::None};
}

void sort_segments(const Arrangement& arrangement, std::int64_t segments, const Arranged& result) {
  constexpr std::int64_t kCheckRows = 1 << 16;
  const Keys order(arrangement.columns[1]);
  Cancellation* const cancellation = arrangement.cancellation;
  std::vector<std::pair<std::uint64_t, std::int64_t>> keyed;
  for (std::int64_t segment = 0, checked = 0; segment < segments; ++segment) {
    if (cancellation != nullptr && result.offsets[segment] >= checked + kCheckRows) {
      checked = result.offsets[segment];
      cancellation->check();
    }
    const std::span rows(result.index + result.offsets[segment],
                         result.index + result.offsets[segment + 1]);
    keyed.clear();
    keyed.reserve(rows.size());
    for_each_index(std::ssize(rows), cancellation,
                   [&](std::int64_t at) { keyed.emplace_back(order[rows[at]], rows[at]); });
    sort(keyed, cancellation, std::less());
    std::ranges::transform(keyed, rows.begin(), [](const auto& entry) { return entry.second; });
  }
}

/// A counting sort of the rows by `segment_of(row)`, which is less than `segments`.
template <class SegmentOf>
Verdict gather(const Arrangement& arrangement, std::int64_t segments, const SegmentOf& segment_of,
               const Arranged& result) {
  const std::span offsets(result.offsets, segments + 1);
  std::ranges::fill(offsets, 0);
  for_rows(arrangement, [&](std::int64_t row) { ++offsets[segment_of(row)]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  for_rows(arrangement, [&, last = arrangement.rows - 1](std::int64_t back) {
    result.index[--offsets[segment_of(last - back)]] = last - back;
  });
  if (arrangement.columns.size() > 1) sort_segments(arrangement, segments, result);
  return {segments, Fault::None};
}

Verdict arrange_groups(const Arrangement& arrangement, const Arranged& result) {
  const Keys keys(arrangement.columns[0]);
  Numbering numbers(arrangement.cancellation);
  std::vector<std::int64_t> groups;
  resize(groups, arrangement.rows, arrangement.cancellation);
  for_rows(arrangement, [&](std::int64_t row) { groups[row] = numbers(keys[row]); });
  const std::int64_t found = numbers.size();
  if (found > arrangement.count) return {found, Fault::TooManySegments};
  return gather(arrangement, found, [&](std::int64_t row) { return groups[row]; }, result);
}

Verdict arrange_ids(const Arrangement& arrangement, const Arranged& result) {
  const Keys ids(arrangement.columns[0]);
  bool fit = true;
  for_rows(arrangement,
           [&](std::int64_t row) { fit &= std::cmp_less(ids.integer(row), arrangement.count); });
  if (!fit) return {arrangement.count, Fault::IdOutside};
  return gather(
      arrangement, arrangement.count, [&](std::int64_t row) { return ids.integer(row); }, result);
}

Verdict arrange(const Arrangement& arrangement, const Arranged& result) {
  switch (arrangement.form) {
    case Segments::Form::Ranges: return arrange_ranges(arrangement, result.offsets);
    case Segments::Form::Groups: return arrange_groups(arrangement, result);
    case Segments::Form::Ids: return arrange_ids(arrangement, result);
    default: return arrange_runs(arrangement, result.offsets);
  }
}

}  // namespace

void arrange_on_host(const Arrangement& arrangement, const Arranged& result) {
  *result.verdict = arrange(arrangement, result);
}

}  // namespace scanjit::engine
