// How rows divide into segments, each of which is scanned on its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "scanjit/column.hpp"

namespace scanjit {

/// Offsets, begins and ends are dense 32- or 64-bit integers, and may be in host memory even when
/// the rows are not. Flags, keys and ids have a value for each row, and are where the rows are.
class Segments {
 public:
  enum class Form : std::uint8_t { Whole, Offsets, Ranges, Length, Axis, Heads, Runs, Groups, Ids };

  /// All the rows are one segment.
  Segments() = default;

  /// Segment `i` is the rows from `offsets[i]` up to `offsets[i + 1]`. The offsets start at 0,
  /// never decrease, and end at the number of rows.
  static Segments offsets(Column offsets) { return {Form::Offsets, {offsets}}; }

  /// Segment `i` is the rows from `begin[i]` up to `end[i]`, and empty if `end[i] <= begin[i]`. Its
  /// outputs start at `output_begin[i]`, or else at `begin[i]`. Inputs may overlap and outputs may
  /// not. Output rows that no segment covers stay untouched. All three have one type.
  static Segments ranges(Column begin, Column end, std::optional<Column> output_begin = {}) {
    Segments segments(Form::Ranges, {begin, end});
    if (output_begin) segments.columns_.push_back(*output_begin);
    return segments;
  }

  /// Every segment has `length` rows, but the last may have fewer.
  static Segments length(std::size_t length) { return {Form::Length, {}, length}; }

  /// The columns are arrays of `shape`, and each line along `axis` is a segment. Element `(i, j)`
  /// is row `i * strides[0] + j * strides[1]`, by default in C order. Segments are numbered in C
  /// order over the other axes.
  static Segments axis(std::vector<std::size_t> shape, std::size_t axis,
                       std::vector<std::size_t> strides = {}) {
    return Segments().along(std::move(shape), axis, std::move(strides));
  }

  /// The first row starts a segment, and so does each whose flag is not zero.
  static Segments heads(Column flags) { return {Form::Heads, {flags}}; }

  /// Each run of equal keys is a segment. As a key, NaN equals NaN.
  static Segments runs(Column keys) { return {Form::Runs, {keys}}; }

  /// The rows with one key are a segment, wherever they are. Groups are numbered by first
  /// appearance. Rows are taken by increasing `order`, and otherwise in input order. Each row's
  /// output stays at that row.
  static Segments groups(Column keys, std::optional<Column> order = {}) {
    Segments segments(Form::Groups, {keys});
    if (order) segments.columns_.push_back(*order);
    return segments;
  }

  /// Like `groups`, but each row names its segment, from 0 up to `count`. An absent id is empty.
  static Segments ids(Column ids, std::size_t count, std::optional<Column> order = {}) {
    Segments segments(Form::Ids, {ids}, count);
    if (order) segments.columns_.push_back(*order);
    return segments;
  }

  /// The columns are arrays as for `axis`, and these segments divide each line alike. Their keys or
  /// flags have a value for each step of the axis. Segments are numbered in C order over `shape`,
  /// with their count in place of the axis' length.
  [[nodiscard]] Segments along(std::vector<std::size_t> shape, std::size_t axis,
                               std::vector<std::size_t> strides = {}) const {
    Segments segments =
        form_ == Form::Whole || form_ == Form::Axis ? Segments(Form::Axis, {}, axis) : *this;
    segments.shape_ = std::move(shape);
    segments.strides_ = std::move(strides);
    segments.axis_ = axis;
    return segments;
  }

  /// The same form, with others in place of its `columns()`.
  [[nodiscard]] Segments with_columns(std::vector<Column> columns) const {
    Segments segments = *this;
    columns.resize(columns_.size());
    segments.columns_ = std::move(columns);
    return segments;
  }

  [[nodiscard]] Form form() const { return form_; }
  /// The columns that the form was made from, in their order above.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// The length, the axis or the count of ids.
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] bool has_axis() const { return axis_.has_value(); }
  [[nodiscard]] std::size_t axis_number() const { return axis_.value_or(0); }
  [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
  [[nodiscard]] const std::vector<std::size_t>& strides() const { return strides_; }

 private:
  Segments(Form form, std::vector<Column> columns, std::size_t number = 0)
      : form_(form), columns_(std::move(columns)), number_(number) {}

  Form form_ = Form::Whole;
  std::vector<Column> columns_;
  std::size_t number_ = 0;
  std::vector<std::size_t> shape_;
  std::vector<std::size_t> strides_;
  std::optional<std::size_t> axis_;
};

}  // namespace scanjit
