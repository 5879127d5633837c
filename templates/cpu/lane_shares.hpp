// How a loop in lanes divides its rows. The engine includes this file too, to price the kernel.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

/// As many as a transposition of bytes takes.
inline constexpr int kFewestLoopLanes = 16;

/// The rows that a lane takes at once. With 32, short steps took 7% longer, and with 16, 46%.
inline constexpr int kLaneBlockRows = 64;

/// The rows that a thread takes at once. With many segments to each lane, lanes end together.
constexpr int64_t rows_for_lanes(int lanes, int64_t rows, int64_t segments) {
  constexpr int64_t kSegmentsForLane = 16;
  constexpr int64_t kFewestRowsForLane = 2048;
  const int64_t length = rows / greater<int64_t>(segments, 1);
  const int64_t least = lanes * greater(kSegmentsForLane * length, kFewestRowsForLane);
  return divide_up(greater<int64_t>(rows, 1), greater<int64_t>(rows / least, 1));
}

}  // namespace scanjit::kernel
