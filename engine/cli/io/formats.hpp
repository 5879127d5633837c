// What the paths INPUT and OUTPUT mean: a CSV file, a standard stream or a folder of .npy files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/cli/io/table.hpp"

namespace scanjit::cli {

/// What to read from a folder, which may hold files that have nothing to do with this run.
struct Selection {
  std::vector<std::string> columns{};  ///< With none, all are read, to count the rows.
  bool all = false;
  std::filesystem::path not_a_column{};
};

Table read_table(const std::filesystem::path& input, const Selection& selection);

/// Whether the result at `output` includes the input's columns.
bool repeats_input(const std::filesystem::path& output);

/// Writes all of the result or, except to a stream, nothing. `outputs` are arrays.
void write_result(const std::filesystem::path& output, const Table& input, const Columns& outputs);

}  // namespace scanjit::cli
