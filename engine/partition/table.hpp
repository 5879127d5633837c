// A summary as columns, and as the bytes that travel.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "analysis/transforms/summarise.hpp"
#include "scanjit/array.hpp"
#include "scanjit/summariser.hpp"

namespace scanjit::engine {

struct Table {
  /// Uninitialised.
  Table(const std::vector<analysis::Round>& rounds, int round, std::size_t segments, Device device);

  int round;
  Array counts;                ///< How many rows each segment has.
  std::vector<Array> columns;  ///< With the round's width of rows for each segment.
};

/// Stands for this release and all that gives the summaries of `plan` their meaning.
std::string fingerprint_of(const analysis::Plan& plan, const std::vector<analysis::Round>& rounds);

Summary pack(const Table& table, const std::string& fingerprint);

/// To host memory. Throws `Error` unless `pack` made the bytes, with the same fingerprint.
Table unpack(std::span<const std::byte> bytes, const std::string& fingerprint,
             const std::vector<analysis::Round>& rounds);

}  // namespace scanjit::engine
