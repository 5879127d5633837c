// Comma-separated values, as in RFC 4180, with a header.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "engine/cli/io/file.hpp"
#include "engine/cli/io/table.hpp"

namespace scanjit::cli {

/// Every column is text, until it is asked for as a type.
Table read_csv(InputFile file);

void write_csv(OutputFile file, std::span<const std::string> header, const Columns& columns,
               std::size_t rows);

}  // namespace scanjit::cli
