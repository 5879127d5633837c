// Terms are an array over a name's elements, its lags, the job's other axes, and the line. Each
// reduction takes one of those axes, and the last writes the caller's gradient.
#include "engine/dispatch/sums.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

using Source = Slot::Source;

struct Terms {
  Type type;
  Strided array;

  void drop(std::size_t axis) {
    array.shape.erase(array.shape.begin() + std::ptrdiff_t(axis));
    array.strides.erase(array.strides.begin() + std::ptrdiff_t(axis));
  }

  // As a request takes it.
  template <class Entry>
  [[nodiscard]] Entry named(const char* name) const {
    const Column whole = column_holding(type, array);
    return {name,
            MutableColumn(type, const_cast<void*>(whole.data()), whole.size()),
            {array.shape, {array.strides.begin(), array.strides.end()}}};
  }
};

class SumPlanner {
 public:
  SumPlanner(Sums& sums, Arena& memory) : sums_(sums), job_(sums.job), memory_(memory) {}

  void plan() {
    std::vector<std::size_t> group;
    for (std::size_t position = 0, end = job_.columns.size(); position < end; ++position) {
      if (!slot_at(position).is_gradient() || choose_source(position)) continue;
      if (!group.empty() && !continues(group, position)) sum(std::exchange(group, {}));
      group.push_back(position);
    }
    if (!group.empty()) sum(group);
    if (job_.segments.count == 0 && job_.request.segments.has_axis()) clear_all();
  }

 private:
  [[nodiscard]] Slot& slot_at(std::size_t position) const {
    return job_.form.access.signature.columns[position];
  }
  [[nodiscard]] int axes() const { return job_.form.access.axes; }
  [[nodiscard]] bool has_ranges() const { return job_.form.access.placement == Placement::Ranges; }

  // The columns that stand for an input's lags.
  [[nodiscard]] std::vector<int> lags_of(const Slot& slot) const {
    std::vector<int> lags;
    for (const analysis::Shift& shift : job_.shifts) {
      if (slot.role == Slot::Role::InputGradient && shift.column == slot.index)
        lags.push_back(shift.value);
    }
    return lags;
  }

  // Says whether the kernel can write the gradient itself.
  bool choose_source(std::size_t position) {
    Slot& slot = slot_at(position);
    const Job::View& view = job_.views[position];
    if (slot.is_per_segment() || !lags_of(slot).empty()) return false;
    if (view.stride == 0) {
      slot.source = Source::Segment;
    } else if (axes() > 0 && view.across[0] == 0 &&
               job_.placement.lines.sizes[0] >= kMostNeighbours) {
      slot.source = Source::Band;
    }
    return slot.source == Source::Row && !has_ranges() &&
           std::count(view.across, view.across + axes(), 0) == 0;
  }

  [[nodiscard]] std::int64_t distance(std::size_t from, std::size_t to) const {
    return (reinterpret_cast<std::intptr_t>(job_.views[to].data) -
            reinterpret_cast<std::intptr_t>(job_.views[from].data)) /
           slot_at(from).stored_bytes();
  }

  // Whether it is the next of an array's elements.
  [[nodiscard]] bool continues(const std::vector<std::size_t>& group, std::size_t next) const {
    const std::size_t last = group.back();
    Slot like = slot_at(last);
    like.index = slot_at(next).index;
    return like == slot_at(next) && lags_of(slot_at(last)).empty() && lags_of(like).empty() &&
           distance(last, next) == 1 && job_.views[last].stride == job_.views[next].stride &&
           std::ranges::equal(job_.views[last].across, job_.views[next].across);
  }

  Terms take(Type type, Shape shape, std::optional<std::size_t> slowest = {}) {
    const auto count = std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
    Shape stored = shape;
    if (slowest) stored[*slowest] = 1;
    std::vector<std::int64_t> strides = dense_strides(stored);
    if (slowest)
      strides[*slowest] = std::int64_t(count / std::max<std::size_t>(shape[*slowest], 1));
    return {type,
            {memory_.take<char>(count * size_of(type)), std::move(shape), std::move(strides)}};
  }

  // With no line, the job has forgotten the gradients' shapes. Each is a sum of nothing.
  void clear_all() {
    sums_.reductions.clear();
    for (auto [type, array] : job_.gradients) {
      if (array.shape.empty()) array = {array.first, {1}, {1}};
      Shape empty = array.shape;
      empty.push_back(0);
      reduce(take(Type::Float64, empty), empty.size() - 1, {}, {type, array});
    }
  }

  void reduce(const Terms& from, std::size_t axis, const Segments& segments, const Terms& to) {
    sums_.reductions.push_back({.inputs = {from.named<Input>("term")},
                                .outputs = {to.named<Output>("sum")},
                                .segments = segments.along(from.array.shape, axis),
                                .stream = job_.request.stream,
                                .mode = Mode::Final,
                                .cancelled = job_.request.cancelled});
  }

  // Where the caller wants them. Its axes are those of the terms, with a stride of 0 for a sum.
  [[nodiscard]] Terms target_of(const std::vector<std::size_t>& group) const {
    const Slot& slot = slot_at(group.front());
    const Job::View& view = job_.views[group.front()];
    Strided array{view.data, {group.size(), 1 + lags_of(slot).size()}, {1, 0}};
    for (int axis = axes(); axis-- > 0;) {
      array.shape.push_back(job_.placement.lines.sizes[axis]);
      array.strides.push_back(view.across[axis]);
    }
    array.shape.push_back(slot.is_per_segment() ? job_.segments.count
                          : has_ranges()        ? job_.arrangement.value().rows
                                                : job_.rows);
    array.strides.push_back(view.stride);
    return {job_.columns[group.front()].type(), std::move(array)};
  }

  // Gives the job's slots, and one more for each lag, their places among new terms.
  Terms redirect(const std::vector<std::size_t>& group, Shape shape) {
    const Slot like = slot_at(group.front());
    shape.back() = like.is_per_segment()
                       ? job_.rows / job_.signature().snapshot_rows + job_.segments.count
                       : job_.rows;
    if (like.source == Source::Band)
      shape.end()[-2] = kernel::divide_up<std::size_t>(shape.end()[-2], kernel::kSummedLines);
    const Terms terms =
        take(to_public(like.type), shape,
             job_.form.neighbours > 0 ? std::optional(shape.size() - 1) : std::nullopt);
    const auto& strides = terms.array.strides;
    const auto view_of = [&](std::int64_t element, std::int64_t lag) {
      Job::View view{{const_cast<void*>(moved(terms.array.first,
                                              element * strides[0] + lag * strides[1], terms.type)),
                      strides.back()},
                     {}};
      std::reverse_copy(strides.begin() + 2, strides.end() - 1, view.across);
      return view;
    };
    for (std::int64_t element = 0; const std::size_t position : group) {
      slot_at(position).encoding = Slot::Encoding::Plain;
      job_.views[position] = view_of(element++, 0);
    }
    for (std::int64_t lag = 1; const int column : lags_of(like))
      job_.add({like.role, column, like.type, Source::Lag}, {}, view_of(0, lag++));
    return terms;
  }

  // How a line's terms go to the target's segments or rows. None if they are those already.
  std::optional<Segments> division(const Slot& slot, const Terms& target) {
    if (slot.is_per_segment() && job_.piece_offsets == nullptr)
      job_.piece_offsets = memory_.take<std::int64_t>(job_.segments.count + 1);
    if (!slot.is_per_segment() && has_ranges() && job_.input_rows == nullptr)
      job_.input_rows = memory_.take<std::int64_t>(job_.rows);
    const std::size_t count = target.array.shape.back();
    if (target.array.strides.back() == 0 || (slot.is_per_segment() && count == 1))
      return Segments();
    if (slot.is_per_segment()) return Segments::offsets({job_.piece_offsets, count + 1});
    if (has_ranges()) return Segments::ids({job_.input_rows, std::size_t(job_.rows)}, count);
    return std::nullopt;
  }

  void sum(const std::vector<std::size_t>& group) {
    Terms target = target_of(group);
    Terms terms = redirect(group, target.array.shape);
    std::vector<std::pair<std::size_t, Segments>> steps;
    const std::size_t line = terms.array.shape.size() - 1;
    if (auto segments = division(slot_at(group.front()), target))
      steps.emplace_back(line, std::move(*segments));
    for (std::size_t axis = line; axis-- > 1;) {
      if (target.array.strides[axis] == 0 && target.array.shape[axis] > 1)
        steps.emplace_back(axis, Segments());
    }
    if (job_.columns[group.front()].size() == 0) return;
    for (const auto& [axis, segments] : steps) {
      Terms sums = terms;
      if (segments.form() == Segments::Form::Whole) {
        sums.drop(axis);
        target.drop(axis);
      } else {
        sums.array.shape[axis] = target.array.shape[axis];
      }
      sums = axis == steps.back().first ? target : take(Type::Float64, sums.array.shape);
      reduce(std::exchange(terms, sums), axis, segments, sums);
    }
  }

  Sums& sums_;
  Job& job_;
  Arena& memory_;
};

}  // namespace

Sums::Sums(Job job, Arena& memory) : job(std::move(job)) { SumPlanner(*this, memory).plan(); }

}  // namespace scanjit::engine
