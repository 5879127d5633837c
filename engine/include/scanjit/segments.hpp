// How rows divide into segments, each of which is scanned on its own.
#pragma once

#include <cstdint>

#include "scanjit/column.hpp"

namespace scanjit {

class Segments {
 public:
  enum class Form : std::uint8_t { Whole, Offsets };

  /// All the rows are one segment.
  Segments() = default;

  /// Segment `i` is the rows from `offsets[i]` up to `offsets[i + 1]`. The offsets are 32- or
  /// 64-bit integers that start at 0, never decrease, and end at the number of rows. They may be
  /// in host memory even when the columns are not.
  static Segments offsets(Column offsets) { return {Form::Offsets, offsets}; }

  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] Column column() const { return column_; }

 private:
  Segments(Form form, Column column) : form_(form), column_(column) {}

  Form form_ = Form::Whole;
  Column column_;
};

}  // namespace scanjit
