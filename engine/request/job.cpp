// Changes to a job that has been made. job_maker.cpp makes one.
#include "engine/request/job.hpp"

#include <algorithm>
#include <limits>

#include "engine/core/convert.hpp"

namespace scanjit::engine {

std::optional<std::size_t> Job::find(Slot::Role role, int index) const {
  const std::vector<Slot>& slots = signature().columns;
  const auto found = std::ranges::find_if(
      slots, [&](const Slot& slot) { return slot.role == role && slot.index == index; });
  return found == slots.end() ? std::nullopt : std::optional(found - slots.begin());
}

void Job::add(const Slot& slot, Column column, const View& view) {
  form.access.signature.columns.push_back(slot);
  columns.push_back(column);
  views.push_back(view);
}

void Job::add(Slot::Role role, int index, ir::Value value, Slot::Source source) {
  form.access.signature.scalars.push_back({role, index, value.type, source});
  scalars.push_back(value);
}

void Job::make_regular(std::int64_t length, std::int64_t count, std::int64_t total) {
  rows = total;
  segments = {nullptr, count, length, total, kernel::Segments::Form::Length};
  arrangement.reset();
  host_bounds = false;
  form.access.placement = Placement::Packed;
  form.interleaved = false;
  form.regular = true;
  form.key.reset();
}

void Job::sort_groups() {
  if (form.access.placement != Placement::Indexed) return;
  if (const std::int64_t most = std::max(rows, segments.count);
      most >= std::numeric_limits<std::uint32_t>::max())
    refuse("too-large", "on a GPU, groups take fewer than 2^32 - 1 rows and ids, not {}", most);
  form.interleaved = false;
  const auto is_bitmap = [](const Slot& slot) { return slot.encoding == Slot::Encoding::Bit; };
  if (form.access.axes == 0 && !signature().has(is_bitmap) && signature().snapshot_rows == 0)
    form.access.placement = Placement::Sorted;
}

}  // namespace scanjit::engine
