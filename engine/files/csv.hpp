// Comma-separated values, with a header: written as in RFC 4180, and read as people save them.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "engine/files/dialect.hpp"
#include "engine/files/file.hpp"
#include "engine/files/progress.hpp"
#include "engine/files/table.hpp"

namespace scanjit::files {

/// Every column is text, until it is asked for as a type. The names that are `wanted` help to tell
/// the header from a title above it. Errors call the text `name`.
Table parse_csv(std::string name, std::string text, const Names& wanted,
                const Dialect& dialect = {}, const Watcher& watcher = {});

void write_csv(OutputFile file, std::span<const std::string> header, const Columns& columns,
               std::size_t rows, const Watcher& watcher);

}  // namespace scanjit::files
