// What about a request, apart from its counts, decides which kernels can run it.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/transforms/signature.hpp"
#include "scanjit/request.hpp"

namespace scanjit::engine {

using analysis::Signature;
using analysis::Slot;

/// Where the rows of the segments lie in memory. templates/placement has each kind.
enum class Placement : std::uint8_t { Packed, Indexed, Ranges, Axis };

/// How a kernel reaches its columns. Code is compiled for one of these.
struct Access {
  Signature signature{};
  Placement placement = Placement::Packed;
  Direction direction = Direction::Forward;
  bool vast = false;  ///< Whether the rows are too many for a plan that counts on their numbers.

  /// Whether scan order differs from the order in memory.
  [[nodiscard]] bool moves() const {
    return placement != Placement::Packed || direction != Direction::Forward;
  }
  /// Whether a kernel has to know which segment each row is in.
  [[nodiscard]] bool is_mapped() const { return moves() || signature.has(&Slot::is_per_segment); }

  auto operator<=>(const Access&) const = default;
};

/// The default is one segment, scanned forwards over packed rows.
struct Form {
  Access access{};
  /// Whether neighbouring rows in memory belong to different segments, each of which comes in the
  /// order of memory: across an axis, or for groups with no order of their own.
  bool interleaved = false;
  /// Whether the segments' lengths follow from their count, or else only values say.
  bool regular = true;
  bool in_place = false;  ///< Whether any output overwrites an input.
  /// The keys or flags of packed segments, if they last for as long as the run does.
  std::optional<Slot> key{};

  auto operator<=>(const Form&) const = default;
};

}  // namespace scanjit::engine
