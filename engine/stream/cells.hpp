// Single values of columns in host memory, for the rows that lags and windows rearrange.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/bitmap.hpp"
#include "scanjit/analysis.hpp"
#include "scanjit/array.hpp"
#include "scanjit/request.hpp"

namespace scanjit::stream {

/// A number or a null, in ten bytes. It keeps its own type, since batches may differ in theirs.
struct Cell {
  std::array<std::byte, 8> bytes{};
  Type type = Type::Bool;
  bool is_valid = false;

  static Cell of(Scalar number);
  [[nodiscard]] Scalar number() const { return {type, bytes.data()}; }
};

/// One of a batch's columns. If it is on a GPU, this holds a copy.
class CellReader {
 public:
  /// It is all nulls.
  CellReader() = default;
  /// One value stands for every row.
  explicit CellReader(Column column, Validity validity = {});

  Cell operator[](std::size_t row) const;

 private:
  Column column_;
  Validity validity_;
  std::ptrdiff_t step_ = 0;
  std::size_t width_ = 0;
  std::array<Array, 2> copies_;
};

/// A new column, which starts as valid zeros.
class CellWriter {
 public:
  CellWriter(Field field, std::size_t rows);

  /// Refuses a number that the column's type cannot hold.
  void set(std::size_t row, const Cell& cell);

  [[nodiscard]] const Array& values() const { return values_; }
  /// `held` gets whatever it points to.
  [[nodiscard]] Input input(Device device, std::vector<Array>& held) const;

 private:
  std::string name_;
  Array values_;
  std::size_t width_;
  std::optional<engine::Bitmap> validity_;
};

/// The array itself, if it is there already.
Array moved_to(const Array& array, Device device);

/// Copies host values to a caller's output, which may store them as a narrower float.
void deliver(const Array& values, MutableColumn output);

/// The batch's column for each field, where it has one, with array-valued names taken apart.
std::vector<std::optional<Input>> inputs_for(const std::vector<Field>& fields,
                                             const std::vector<Input>& given);
std::vector<std::optional<MutableColumn>> outputs_for(const std::vector<Field>& fields,
                                                      const std::vector<Output>& given);

}  // namespace scanjit::stream
