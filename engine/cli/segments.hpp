// Divides a table's rows into segments, as the options say.
#pragma once

#include "engine/cli/failure.hpp"
#include "engine/files/table.hpp"
#include "scanjit/config.hpp"

namespace scanjit::cli {

/// The columns whose values name a segment: those of `by` or of `runs`.
Names key_names(const Segmentation& options);
/// Every name of a column that the options may refer to.
Names columns_used(const Segmentation& options);

struct TableSegments {
  Segments segments{};          ///< Its columns are in host memory.
  std::vector<Array> memory{};  ///< Those columns.
  std::size_t count = 1;
  Columns keys{};      ///< With a row for each segment of a line.
  Shape shape{};       ///< Of a column with a row for each segment.
  bool whole = false;  ///< Whether no option divides the rows, though one may order them.

  /// Whether each of the keys stands for a segment of every one of several lines.
  [[nodiscard]] bool shares_keys() const { return !keys.empty() && keys.front()->size() != count; }

  /// The same, with its columns on `device`.
  [[nodiscard]] TableSegments on(Device device) const;
};

TableSegments divide(const Segmentation& options, const Table& table);
TableSegments divide_at(const Array& offsets);

}  // namespace scanjit::cli
