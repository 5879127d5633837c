// What about a request, apart from its counts, decides which kernels can run it.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/transforms/signature.hpp"
#include "scanjit/request.hpp"

namespace scanjit::engine {

using analysis::Signature;
using analysis::Slot;

/// Where the rows of the segments lie along a line. templates/placement has each kind.
enum class Placement : std::uint8_t {
  Packed,
  Indexed,
  Ranges,
  Sorted,  ///< Groups on a GPU: packed in copies of the columns, unless they already are.
};

/// From this many on, lines that lie side by side get the same kernels.
inline constexpr int kMostNeighbours = 8;

/// How a kernel reaches its columns. Code is compiled for one of these.
struct Access {
  Signature signature{};
  Placement placement = Placement::Packed;
  Direction direction = Direction::Forward;
  bool vast = false;  ///< Whether the rows are too many for a plan that counts on their numbers.
  int axes = 0;       ///< Those of an array over which it has lines, once they have been merged.

  [[nodiscard]] bool is_packed() const {
    return placement == Placement::Packed || placement == Placement::Sorted;
  }
  /// Whether reverse is just the forward run over columns and offsets that start at their ends.
  [[nodiscard]] bool is_mirrored() const { return is_packed() && direction == Direction::Reverse; }
  /// Whether a row's number in scan order may not be its place in the columns.
  [[nodiscard]] bool moves() const { return !is_packed() || axes > 0; }
  /// Whether a kernel has to know which segment each row is in.
  [[nodiscard]] bool is_mapped() const {
    return moves() || signature.backward || signature.has(&Slot::is_per_segment);
  }

  auto operator<=>(const Access&) const = default;
};

/// The default is one segment, scanned forwards over packed rows.
struct Form {
  Access access{};
  /// Whether the segments are groups with no order of their own, so that each comes in the order of
  /// memory.
  bool interleaved = false;
  /// How many of an array's lines lie side by side, with their rows interleaved, or else 0.
  int neighbours = 0;
  bool divided = false;  ///< Whether a line may have several segments.
  /// Whether the segments' lengths follow from their count, or else only values say.
  bool regular = true;
  bool in_place = false;  ///< Whether any output overwrites an input.
  /// The keys or flags of packed segments, if they last for as long as the run does.
  std::optional<Slot> key{};

  auto operator<=>(const Form&) const = default;
};

}  // namespace scanjit::engine
