// Addresses are compared as numbers, since columns may be on different devices.
#include "engine/launch/overlap.hpp"

#include <numeric>

#include "engine/launch/convert.hpp"
#include "engine/launch/memory.hpp"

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

bool coincide(Column a, Column b) {
  return a.data() == b.data() && a.stride() == b.stride() && size_of(a.type()) == size_of(b.type());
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
  std::vector<Column> written = job.outputs;
  if (job.request.kept_offsets) written.emplace_back(*job.request.kept_offsets);
  check_written_apart(written, job);

  const Segments& segments = job.request.segments;
  const bool rows_stay = !job.form.final && !(segments.form() == Segments::Form::Ranges &&
                                              segments.columns().size() == 3);
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    std::optional<Job::Overlap> found;
    for (std::size_t output = 0; output < written.size(); ++output) {
      if (!overlap(job.inputs[input], written[output])) continue;
      const bool of_rows = input < op.columns.size() && output < op.outputs.size();
      if (of_rows && op.keep) refuse("combination", "'keep' moves rows, so it cannot run in place");
      found = {input,
               !found && of_rows && rows_stay && coincide(job.inputs[input], written[output])};
    }
    if (found) job.overlaps.push_back(*found);
  }
}

}  // namespace scanjit::engine
