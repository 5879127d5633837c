// Addresses are compared as numbers, since columns may be on different devices.
#include "engine/request/overlap.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"

namespace scanjit::engine {
namespace {

// False for columns that interleave, such as two fields of an array of structs.
bool overlap(Column a, Column b) {
  const Footprint first = footprint_of(a);
  const Footprint second = footprint_of(b);
  const std::intptr_t gap =
      reinterpret_cast<std::intptr_t>(second.begin) - reinterpret_cast<std::intptr_t>(first.begin);
  if (first.bytes == 0 || second.bytes == 0 || std::cmp_greater_equal(gap, first.bytes) ||
      std::cmp_greater_equal(-gap, second.bytes))
    return false;

  const auto size = [](Column column) {
    return static_cast<std::intptr_t>(size_of(column.type()));
  };
  const auto pitch = [&](Column column) {
    return column.size() > 1 ? column.stride() * size(column) : 0;
  };
  const std::intptr_t period = std::gcd(pitch(a), pitch(b));
  if (period == 0) return true;
  const std::intptr_t phase = (gap % period + period) % period;
  return phase < size(a) || period - phase < size(b);
}

bool coincide(const Job& job, std::size_t first, std::size_t second) {
  const auto& a = job.views[first];
  const auto& b = job.views[second];
  return a.data == b.data && a.stride == b.stride && std::ranges::equal(a.across, b.across) &&
         size_of(job.columns[first].type()) == size_of(job.columns[second].type());
}

void check_written_apart(const std::vector<Column>& written, Job& job) {
  const Segments& segments = job.request.segments;
  const bool bounds =
      segments.form() == Segments::Form::Offsets || segments.form() == Segments::Form::Ranges;
  for (std::size_t i = 0; i < written.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (overlap(written[i], written[j])) refuse("overlap", "two outputs overlap in memory");
    }
    for (const Column column : segments.columns()) {
      if (!overlap(written[i], column)) continue;
      if (bounds) refuse("overlap", "an output overlaps the segments' offsets in memory");
      job.overwrites_keys = true;
    }
  }
}

}  // namespace

void find_overlaps(const analysis::Operator& op, Job& job) {
  const std::vector<Slot>& slots = job.signature().columns;
  std::vector<Column> written;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].is_written()) written.push_back(job.columns[i]);
  }
  if (job.request.kept_offsets) written.emplace_back(*job.request.kept_offsets);
  if (job.request.snapshots) written.emplace_back(*job.request.snapshots);
  check_written_apart(written, job);

  const Segments& segments = job.request.segments;
  const bool rows_stay = segments.form() != Segments::Form::Ranges || segments.columns().size() < 3;
  for (std::size_t input = 0; input < slots.size(); ++input) {
    const Column read = job.columns[input];
    if (slots[input].is_written()) continue;
    const auto overlaps =
        std::ranges::count_if(written, [&](Column each) { return overlap(read, each); });
    if (overlaps == 0) continue;
    bool row_for_row = false;
    for (std::size_t output = 0; output < slots.size(); ++output) {
      const bool of_rows = slots[input].role == Slot::Role::Input && slots[output].is_written() &&
                           !slots[output].is_per_segment();
      if (!of_rows || !overlap(read, job.columns[output])) continue;
      if (op.keep) refuse("combination", "'keep' moves rows, so it cannot run in place");
      row_for_row = overlaps == 1 && rows_stay && coincide(job, input, output);
    }
    job.overlaps.push_back({input, row_for_row});
  }
  job.form.in_place = !job.overlaps.empty();
  if (job.signature().backward && (job.form.in_place || job.overwrites_keys))
    refuse("overlap", "a gradient overlaps in memory with what the backward pass reads");
  if (job.overwrites_keys) job.form.key.reset();
}

}  // namespace scanjit::engine
