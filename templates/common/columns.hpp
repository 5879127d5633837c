// An operator's columns in the caller's memory.
#pragma once

#include "templates/common/arguments.hpp"
#include "templates/common/contract.hpp"
#include "templates/common/stored.hpp"

namespace scanjit::kernel {

/// Whether a column has a value for each row or for each segment. Kernels treat both alike: an
/// input of a segment is read on each of its rows, and an output is written from its last.
/// The others also have a value on each row, and differ in where that lies.
enum class Per : uint8_t {
  Row,
  Segment,
  Chunk,      ///< A snapshot. Only one row in each `Op::kSnapshotRows` stores its value.
  OutputRow,  ///< An input that lies as the outputs do.
  Band,       ///< A gradient that is summed over `kSummedLines`.
  Lag,        ///< A gradient that belongs to the row that a lag read.
};

/// One input or output. Memory holds it as `StoredAs`, and a `Row` or an `Output` as `Member`.
/// A tile keeps it in the bytes from `Offset` of each staged row. With a `Lag`, which only packed
/// rows have, a row's value is that of so many rows earlier.
template <auto Member, class StoredAs, Per Each, int Index, int Offset, int Lag>
struct Column {
  using Stored = StoredAs;
  static constexpr Per kPer = Each;
  static constexpr bool kPerRow = Each != Per::Segment;
  static constexpr bool kBits = kIsBit<StoredAs>;
  static constexpr int kIndex = Index;
  static constexpr int kOffset = Offset;
  static constexpr int kLag = Lag;

  template <class Record>
  static Stored get(const Record& record) {
    return Stored(record.*Member);
  }
  template <class Record>
  static void set(Record& record, Stored value) {
    record.*Member = value;
  }
};

template <class Op>
struct Columns {
  /// The stride of a column whose rows lie side by side.
  static constexpr int kDense = Op::kMirrored ? -1 : 1;

  ArrayView<Op::kAxes> views[Op::kViews];

  template <class C>
  [[nodiscard]] typename C::Stored* address(C /*column*/, int64_t row,
                                            [[maybe_unused]] const Line& line = {}) const {
    const auto& view = views[C::kIndex];
    auto* first = static_cast<typename C::Stored*>(view.data);
    if constexpr (Op::kAxes > 0) {
#pragma unroll
      for (int axis = 0; axis < Op::kAxes; ++axis) first += line.at[axis] * view.across[axis];
    }
    return first + (row - C::kLag) * view.stride;
  }

  /// Whether each line goes on where the one before it ends, so that rows can count through them.
  template <class C>
  [[nodiscard]] bool joins_lines(C /*column*/, [[maybe_unused]] const Lines& lines) const {
    bool joins = true;
    if constexpr (Op::kAxes > 0) {
      int64_t next = lines.rows * views[C::kIndex].stride;
#pragma unroll
      for (int axis = 0; axis < Op::kAxes; next *= lines.sizes[axis++])
        joins &= views[C::kIndex].across[axis] == next;
    }
    return joins;
  }

  /// Where a lag would reach before the first row, that row stands in.
  template <class C>
  [[nodiscard]] const typename C::Stored* source(C column, const Place& place) const {
    if constexpr (C::kLag > 0)
      return address(column, greater<int64_t>(place.input, C::kLag), place.line);
    if constexpr (C::kPer == Per::OutputRow) return target(column, place);
    return address(column, C::kPerRow ? place.input : place.segment, place.line);
  }

  template <class C>
  [[nodiscard]] typename C::Stored* target(C column, const Place& place) const {
    return address(column, C::kPerRow ? place.output : place.segment, place.line);
  }

  /// Whether the state that the row shows is one between two chunks, and where that is kept.
  static bool is_snapshot(const Place& place) {
    return (position_of(place) + !Op::kExclusive) % Op::kSnapshotRows == 0;
  }
  template <class C>
  [[nodiscard]] typename C::Stored* snapshot(C column, const Place& place) const {
    return address(column, position_of(place) / Op::kSnapshotRows, place.line);
  }

  template <class C>
  [[nodiscard]] bool wanted(C /*column*/) const {
    return views[C::kIndex].data != nullptr;
  }

  /// Whether every column of rows is wanted, and is dense.
  [[nodiscard]] bool are_dense() const {
    bool dense = true;
    for_row_columns(
        [&](int index) { dense &= views[index].data != nullptr && views[index].stride == kDense; });
    return dense;
  }

  /// A copy of which the compiler knows that.
  [[nodiscard]] SCANJIT_INLINE Columns as_dense() const {
    Columns copy = *this;
    for_row_columns([&](int index) {
      if (copy.views[index].data == nullptr) __builtin_unreachable();
      copy.views[index].stride = kDense;
    });
    return copy;
  }

  template <class C>
  void put(C column, const Place& place, typename C::Stored value) const {
    if constexpr (C::kPer == Per::Chunk) {
      if (is_snapshot(place)) *snapshot(column, place) = value;
    } else if (C::kPerRow || place.last) {
      *target(column, place) = value;
    }
  }

  /// Without `has_row`, only the segment's inputs are read, and the rest are zero.
  [[nodiscard]] SCANJIT_INLINE typename Op::Row load(const Place& place,
                                                     bool has_row = true) const {
    return load(typename Op::Inputs{}, place, has_row);
  }

  /// Without `has_row`, only the segment's outputs are written.
  SCANJIT_INLINE void store(const Place& place, const typename Op::Output& values,
                            bool has_row = true) const {
    store(typename Op::Outputs{}, place, values, has_row);
  }

 private:
  static uint64_t position_of(const Place& place) {
    return Op::Cursor::kMoves ? place.position : place.output;
  }

  template <class Visit>
  static void for_row_columns(Visit visit) {
    const auto each = [&]<class C>(C) { C::kPer == Per::Row ? visit(C::kIndex) : void(); };
    Op::Inputs::each(each);
    Op::Outputs::each(each);
  }

  template <class... C>
  SCANJIT_INLINE typename Op::Row load(List<C...> /*inputs*/, [[maybe_unused]] const Place& place,
                                       [[maybe_unused]] bool has_row) const {
    typename Op::Row values{};
    ((has_row || !C::kPerRow ? C::set(values, value_at(source(C{}, place))) : void()), ...);
    return values;
  }

  template <class... C>
  SCANJIT_INLINE void store(List<C...> /*outputs*/, const Place& place,
                            const typename Op::Output& values, bool has_row) const {
    ((wanted(C{}) && (has_row || !C::kPerRow) ? put(C{}, place, C::get(values)) : void()), ...);
  }
};

/// The three arguments of every kernel.
template <class Op>
struct Run {
  const Problem& problem;
  const Columns<Op>& columns;
  const typename Op::Uniforms& uniforms;
};

}  // namespace scanjit::kernel
