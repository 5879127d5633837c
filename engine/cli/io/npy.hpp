// NumPy's file format, for one-dimensional arrays of numbers.
#pragma once

#include <filesystem>

#include "engine/cli/io/file.hpp"
#include "scanjit/array.hpp"

namespace scanjit::cli {

/// Trusts nothing in the file: it allocates no more than the file's own size.
Array read_npy(const std::filesystem::path& path);

/// `values` are in host memory.
void write_npy(OutputFile file, Column values);

}  // namespace scanjit::cli
