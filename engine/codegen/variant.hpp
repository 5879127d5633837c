// What a module is compiled for, besides its operator.
#pragma once

#include <cstdint>

#include "engine/request/form.hpp"

namespace scanjit::engine {

/// How the rows are shared among threads, and what each does with its own.
enum class Kernel : std::uint8_t {
  Scan,           ///< Tiles of rows in scan order, joined by maps.
  AxisScan,       ///< On a GPU, the same with a warp's tile to each of a few lines that interleave.
  BandScan,       ///< On a GPU, the same with a lane to each of many.
  Speculate,      ///< Tiles of rows in scan order, started from guesses.
  Loop,           ///< Whole segments. A GPU stages their rows, unless it keeps only some.
  DirectLoop,     ///< On a GPU, a thread to each segment, with no staging.
  LaneLoop,       ///< On a CPU, whole segments in each vector lane.
  BandLoop,       ///< Neighbouring lines of an array side by side.
  GroupLoop,      ///< On a CPU, shuffled groups in the order of memory.
  Window,         ///< Starts afresh for every row, as a plan with `Windowing` says.
  BackwardScan,   ///< On a GPU, gradients by maps, with a thread to each chunk of a line in turn.
  BackwardBands,  ///< The same with a lane to each of many lines.
  BackwardLoop,   ///< Gradients, with a thread to each segment.
};

struct TileShape {
  int chunks = 0;  ///< On a GPU, the threads of a block.
  int batch = 1;   ///< Rows that a thread reads at once.
  int batches = 1;
  int halo = 0;      ///< Rows before the tile that are staged with it, or that need no tree.
  int padding = 0;   ///< Unused rows after each warp's.
  int resident = 1;  ///< Blocks that should fit on a multiprocessor at once.
  int slice = 0;     ///< Rows that a GPU thread stages at once in the plain loop, or 0 for none.
  int tiles_per_block = 1;
  int band_batch = 0;    ///< For a GPU's loop in bands: the rows that it unrolls,
  int band_stage = 0;    ///< and the most that it stages at once.
  int window_rows = 0;   ///< For a GPU's windows: the rows that a block takes,
  int window_bytes = 0;  ///< and its shared memory.

  /// An odd number of vectors keeps the slices of a warp's lanes on different banks.
  [[nodiscard]] int slice_bytes(int row_bytes) const {
    return ((slice * row_bytes + 15) / 16 | 1) * 16;
  }
  [[nodiscard]] int chunk_rows() const { return batch * batches; }
  [[nodiscard]] int tile_chunks() const { return chunks / tiles_per_block; }
  [[nodiscard]] int rows() const { return tile_chunks() * chunk_rows(); }
  [[nodiscard]] int staged_rows() const {
    return halo + chunks * chunk_rows() + (chunks / 32 * padding + 15) / 16 * 16;
  }
  auto operator<=>(const TileShape&) const = default;
};

struct Variant {
  int architecture = 0;  ///< 90 for sm_90, or 0 for this CPU.
  Kernel kernel = Kernel::Scan;
  Access access{};
  TileShape tile{};
  /// On a GPU: whether the `Loop` kernel comes too, for the device to turn to.
  bool with_loop = false;
  bool small = false;  ///< On a GPU: whether the scan is for small runs, which have few launches.

  [[nodiscard]] bool is_cuda() const { return architecture != 0; }
  /// Whether the plan's levels are not used.
  [[nodiscard]] bool is_loop() const { return kernel >= Kernel::Loop; }
  [[nodiscard]] bool is_backward() const { return kernel >= Kernel::BackwardScan; }
  /// Whether its rows and segments are those of one line, which stand for every line.
  [[nodiscard]] bool in_bands() const {
    return kernel == Kernel::BandScan || kernel == Kernel::BandLoop || is_backward();
  }
  /// Whether a GPU's lanes have neighbouring lines, and so store their outputs directly.
  [[nodiscard]] bool is_across() const { return in_bands() && kernel != Kernel::BackwardScan; }
  [[nodiscard]] bool is_scalar_loop() const {
    return !is_cuda() && (kernel == Kernel::Loop || kernel == Kernel::GroupLoop);
  }
  auto operator<=>(const Variant&) const = default;
};

}  // namespace scanjit::engine
