// NumPy's file format, for arrays of numbers, times or strings.
#pragma once

#include <filesystem>

#include "engine/files/dialect.hpp"
#include "engine/files/file.hpp"
#include "engine/files/table.hpp"

namespace scanjit::files {

struct NpyColumn {
  SharedSeries series;  ///< In C order, whichever the file has. It is named after the file.
  Shape shape;
};

/// Trusts nothing in the file: what it allocates is in proportion to the file's own size.
NpyColumn read_npy(const std::filesystem::path& path, const Dialect& dialect = {});
/// From the header alone. None unless the file holds numbers or times.
std::optional<Type> peek_npy(const std::filesystem::path& path);

void write_npy(OutputFile file, const Series& series, const Shape& shape);

/// As Python writes it: `(3,)`, `(2, 4)`.
std::string shape_text(const Shape& shape);

}  // namespace scanjit::files
