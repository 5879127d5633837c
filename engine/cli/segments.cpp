// Turns each segment option into a form that the library takes.
#include "engine/cli/segments.hpp"

#include <cstdint>

#include "engine/cli/io/npy.hpp"

namespace scanjit::cli {
namespace {

OwnedSegments from_offsets(Column offsets, Device device) {
  const Array memory(offsets, device);
  return {Segments::offsets(memory), memory};
}

/// The library checks the values.
Array read_offsets(const std::string& path) {
  Array offsets = read_npy(path);
  if (offsets.type() == Type::Int32) return offsets;
  return array_series("offsets", offsets, path)->as(Type::Int64);
}

std::vector<std::int64_t> offsets_of_runs(const Series& keys, std::size_t rows) {
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t row = 1; row <= rows; ++row) {
    if (row == rows || !keys.equal(row - 1, row)) offsets.push_back(static_cast<std::int64_t>(row));
  }
  return offsets;
}

}  // namespace

std::vector<std::string> key_columns(const SegmentOptions& options) {
  if (options.runs) return {*options.runs};
  return {};
}

OwnedSegments make_segments(const SegmentOptions& options, const Table& table, Device device) {
  if (options.offsets) return from_offsets(read_offsets(*options.offsets), device);
  if (options.runs) {
    return from_offsets(offsets_of_runs(table.at(*options.runs), table.rows), device);
  }
  return {};
}

}  // namespace scanjit::cli
