// The options that divide a table's rows into segments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/cli/io/table.hpp"
#include "scanjit/array.hpp"
#include "scanjit/segments.hpp"

namespace scanjit::cli {

/// At most one is given.
struct SegmentOptions {
  std::optional<std::string> offsets{};  ///< A .npy file.
  std::optional<std::string> runs{};     ///< A column.
};

/// The columns of the table that the options refer to.
std::vector<std::string> key_columns(const SegmentOptions& options);

/// Segments, with the memory that they view.
struct OwnedSegments {
  Segments view{};
  Array memory{};
};

OwnedSegments make_segments(const SegmentOptions& options, const Table& table, Device device);

}  // namespace scanjit::cli
