// What the command does that a library may not: it prints, and it defers interrupts.
#pragma once

#include "engine/cli/failure.hpp"
#include "engine/files/formats.hpp"

namespace scanjit::cli {

/// To standard output.
void print(std::string_view text);
/// A line to standard error. Losing it does not fail the command.
void print_aside(const std::string& line);

/// `read_table`, which shows its progress and prints the table's warnings.
Table load_table(const std::filesystem::path& input, Selection selection);
/// `write_tables`, which shows its progress. An interrupt stops the commit, and takes effect once
/// what was staged has been removed.
void save_tables(std::span<const OutputTable> tables);

}  // namespace scanjit::cli
