// Each column gets a stride for each axis. The axes across the lines are then put in the order of
// memory, and neighbours merge where one continues the other in every column.
#include "engine/request/lines.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/core/convert.hpp"

namespace scanjit::engine {

LineBinder::LineBinder(Job& job, bool keeps, std::vector<Unfitted> columns)
    : job_(job),
      keeps_(keeps),
      columns_(std::move(columns)),
      shape_(job.request.segments.shape()),
      axis_(job.request.segments.axis_number()) {
  const std::size_t strides = job.request.segments.strides().size();
  if (axis_ >= shape_.size())
    refuse("segments", "an array of {} dimensions has no axis {}", shape_.size(), axis_);
  if (strides != 0 && strides != shape_.size())
    refuse("segments", "an array of {} dimensions cannot have {} strides", shape_.size(), strides);
  static_cast<void>(dense_strides(shape_));  // No count overflows after this.
  for (std::size_t i = 0; i < shape_.size(); ++i)
    lines_ *= i == axis_ ? 1 : static_cast<std::int64_t>(shape_[i]);
}

const Slot& LineBinder::slot_of(const Unfitted& column) const {
  return job_.signature().columns[column.position];
}

bool LineBinder::is_divided() const { return job_.request.segments.form() != Segments::Form::Axis; }

std::optional<std::int64_t> LineBinder::segment_room() const {
  for (const Unfitted& column : columns_) {
    if (!slot_of(column).is_per_segment()) continue;
    if (!column.array)
      return job_.columns[column.position].size() / std::max<std::int64_t>(lines_, 1);
    const Shape& own = column.array->shape;
    const std::size_t back = shape_.size() - axis_;
    const std::size_t size = back <= own.size() ? own[own.size() - back] : 1;
    if (size != 1 || slot_of(column).must_differ()) return size;
  }
  return std::nullopt;
}

std::vector<std::int64_t> LineBinder::strides_of_rows(const Unfitted& column) const {
  const bool is_written = slot_of(column).must_differ();
  const Column given = job_.columns[column.position];
  if (column.array) {
    if (keeps_ && is_written)
      refuse("combination", "'keep' packs its rows together, so {} can have no shape",
             column.label.text());
    if (auto strides = column.array->broadcast(shape_, is_written)) return std::move(*strides);
    refuse("column-length", "{} has the shape {}, which does not fit the data's, {}",
           column.label.text(), to_string(column.array->shape), to_string(shape_));
  }
  const auto& shared = job_.request.segments.strides();
  std::vector<std::int64_t> strides = dense_strides(shape_);
  for (std::size_t i = 0; i < shared.size(); ++i)
    strides[i] = static_cast<std::int64_t>(std::min(shared[i], kMaxRows + 1));
  const auto extent = static_cast<std::size_t>(extent_of(shape_, strides, true));
  if (shared.empty() ? given.size() != extent : given.size() < extent) {
    refuse("column-length", "an array of the shape {} takes {} rows, but {} has {}",
           to_string(shape_), extent, column.label.text(), given.size());
  }
  for (std::size_t i = 0; i < strides.size(); ++i) {
    if (keeps_ && is_written) strides[i] = i == axis_ ? 1 : 0;
    strides[i] = shape_[i] > 1 || i == axis_ ? strides[i] * given.stride() : 0;
  }
  return strides;
}

std::vector<std::int64_t> LineBinder::strides_of_segments(const Unfitted& column) const {
  Shape shape = shape_;
  shape[axis_] = job_.segments.count;
  Column flat = job_.columns[column.position];
  const std::int64_t segments = lines_ * job_.segments.count;
  if (const std::optional<Strided>& array = column.array) {
    Shape own = shape;
    if (!is_divided()) own.erase(own.begin() + std::ptrdiff_t(axis_));
    if (auto strides = array->broadcast(own, slot_of(column).must_differ())) {
      if (!is_divided()) strides->insert(strides->begin() + std::ptrdiff_t(axis_), 0);
      return std::move(*strides);
    }
    if (array->shape != Shape{static_cast<std::size_t>(segments)}) {
      refuse("column-length", "{} has the shape {}, which does not fit the segments', {}",
             column.label.text(), to_string(array->shape), to_string(own));
    }
    flat = {flat.type(), array->first, array->shape[0], array->strides[0]};
  }
  if (std::cmp_not_equal(flat.size(), segments)) {
    refuse("column-length", "there are {} segments, but {} has room for {}", segments,
           column.label.text(), flat.size());
  }
  return dense_strides(shape, flat.stride());
}

void LineBinder::bind() {
  std::vector<Axis> axes;
  axes.reserve(shape_.size());
  for (const std::size_t size : shape_)
    axes.push_back({axes.size(), static_cast<std::int64_t>(size),
                    std::vector<std::int64_t>(job_.views.size() + 1)});
  if (job_.signature().snapshot_rows > 0) {
    Shape shape = shape_;
    shape[axis_] = job_.chunks();
    const std::vector<std::int64_t> strides = dense_strides(shape);
    for (Axis& axis : axes) axis.strides.back() = strides[axis.number];
    job_.snapshots.stride = strides[axis_];
  }
  for (const Unfitted& column : columns_) {
    const std::vector<std::int64_t> strides =
        slot_of(column).is_per_segment() ? strides_of_segments(column) : strides_of_rows(column);
    for (std::size_t i = 0; i < axes.size(); ++i) axes[i].strides[column.position] = strides[i];
    job_.views[column.position].stride = strides[axis_];
  }
  axes.erase(axes.begin() + std::ptrdiff_t(axis_));
  std::erase_if(axes, [&](const Axis& axis) { return axis.size == 1 || lines_ == 0; });
  merge(axes);
  join_lines(axes);
  if (axes.empty()) return;
  if (std::ssize(axes) > kernel::kMostAxes) {
    refuse("segments", "with those strides, the other axes do not merge into {}; copy the arrays",
           kernel::kMostAxes);
  }

  kernel::Lines& lines = job_.placement.lines = {.count = lines_, .rows = rows()};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Axis& axis = axes[axes.size() - 1 - i];
    lines.sizes[i] = axis.size;
    job_.snapshots.across[i] = axis.strides.back();
    for (std::size_t column = 0; column < job_.views.size(); ++column)
      job_.views[column].across[i] = axis.strides[column];
  }
  Form& form = job_.form;
  form.access.axes = static_cast<int>(axes.size());
  form.divided = is_divided();
  form.interleaved = false;
  form.key.reset();
  if (rows() > 0 && interleave(axes.back()))
    form.neighbours = static_cast<int>(std::min<std::int64_t>(axes.back().size, kMostNeighbours));
}

void LineBinder::merge(std::vector<Axis>& axes) const {
  // Kept rows come line by line, in C order.
  const auto weight = [&](const Unfitted& column) {
    return std::tuple(!slot_of(column).is_per_segment(), slot_of(column).is_written(),
                      job_.columns[column.position].size());
  };
  if (!keeps_ && !columns_.empty()) {
    const std::size_t lead = std::ranges::max_element(columns_, {}, weight)->position;
    std::ranges::sort(axes, {}, [&](const Axis& axis) {
      return std::pair(-std::abs(axis.strides[lead]), axis.number);
    });
  }
  for (std::size_t i = axes.size(); i-- > 1;) {
    Axis& inner = axes[i];
    const auto continues = [&](std::int64_t outer, std::int64_t own) {
      return outer == own * inner.size;
    };
    if (!std::ranges::equal(axes[i - 1].strides, inner.strides, continues)) continue;
    inner.size *= axes[i - 1].size;
    axes.erase(axes.begin() + std::ptrdiff_t(i) - 1);
  }
}

// Lines that lie end to end in every column are just segments of one length.
void LineBinder::join_lines(std::vector<Axis>& axes) {
  if (lines_ > 0) {
    if (axes.size() != 1 || is_divided()) return;
    const std::vector<std::int64_t>& across = axes[0].strides;
    const auto takes_across = [&](const Unfitted& column) {
      const Slot& slot = slot_of(column);
      return slot.is_per_segment() || (rows() <= 1 && !(keeps_ && slot.is_written()));
    };
    const auto joins = [&](const Unfitted& column) {
      return takes_across(column) || (keeps_ && slot_of(column).is_written()) ||
             across[column.position] == rows() * job_.views[column.position].stride;
    };
    const int chunk = job_.signature().snapshot_rows;
    if (chunk > 0 && (job_.snapshots.stride != 1 || across.back() * chunk != rows())) return;
    if (!std::ranges::all_of(columns_, joins)) return;
    for (const Unfitted& column : columns_) {
      if (takes_across(column)) job_.views[column.position].stride = across[column.position];
    }
  }
  axes.clear();
  job_.make_regular(rows(), lines_, rows() * lines_);
}

// Whether more bytes lie nearer to their neighbour in the next line than to that in the next row.
// A scattered write costs twice as much as a read.
bool LineBinder::interleave(const Axis& inner) const {
  int balance = 0;
  for (const Unfitted& column : columns_) {
    const Slot& slot = slot_of(column);
    const std::int64_t along = std::abs(job_.views[column.position].stride);
    if (slot.is_per_segment() || along == 0) continue;
    balance += slot.stored_bytes() * (slot.is_written() ? 2 : 1) *
               (std::abs(inner.strides[column.position]) < along ? 1 : -1);
  }
  return balance >= 0;
}

}  // namespace scanjit::engine
