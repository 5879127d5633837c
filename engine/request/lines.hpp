// A run along one axis of an array: how each column lies over the array's lines.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/request/job.hpp"
#include "engine/request/operand.hpp"

namespace scanjit::engine {

/// One of the job's columns that has yet to be fitted to the array.
struct Unfitted {
  std::size_t position;
  Label label;
  std::optional<Strided> array;
};

class LineBinder {
 public:
  /// Throws `Error` for a shape that has no such axis.
  LineBinder(Job& job, bool keeps, std::vector<Unfitted> columns);

  [[nodiscard]] std::int64_t lines() const { return lines_; }
  /// Of each line.
  [[nodiscard]] std::int64_t rows() const { return static_cast<std::int64_t>(shape_[axis_]); }
  /// For how many segments of each line the columns that have a value for each have room.
  [[nodiscard]] std::optional<std::int64_t> segment_room() const;

  /// Sets the job's views and lines, once it has the segments of one line.
  void bind();

 private:
  /// One of the array's other axes, and each column's stride along it. The last is the snapshots'.
  struct Axis {
    std::size_t number;
    std::int64_t size;
    std::vector<std::int64_t> strides;
  };

  [[nodiscard]] const Slot& slot_of(const Unfitted& column) const;
  [[nodiscard]] bool is_divided() const;
  [[nodiscard]] std::vector<std::int64_t> strides_of_rows(const Unfitted& column) const;
  [[nodiscard]] std::vector<std::int64_t> strides_of_segments(const Unfitted& column) const;
  void merge(std::vector<Axis>& axes) const;
  void join_lines(std::vector<Axis>& axes);
  [[nodiscard]] bool interleave(const Axis& inner) const;

  Job& job_;
  bool keeps_;
  std::vector<Unfitted> columns_;
  const Shape& shape_;
  std::size_t axis_;
  std::int64_t lines_ = 1;
};

}  // namespace scanjit::engine
