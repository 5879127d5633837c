// Where a thread may leave a run that has been cancelled. It leaves by a long jump, so a kernel has
// no case to handle, but may hold no lock and nothing with a destructor. A loop that can be long
// counts its rows, and one that waits for another thread calls `checkpoint`.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// One thread's. The engine includes this file too, and derives from it.
struct Checkpoint {
  void (*reach)(Checkpoint&);  ///< Does not return if the run has been cancelled.
  int64_t rows_left = 0;       ///< Before it is next reached.
};

inline void checkpoint(const Problem& problem) {
  if (problem.checkpoint != nullptr) problem.checkpoint->reach(*problem.checkpoint);
}

/// The rows between checkpoints. A generated unit specialises this by the cost of its step.
template <class Op>
inline constexpr int64_t kCheckpointRows = 1;

/// To be called before a block of that many rows, and not from the loop over them.
template <class Op>
void count_rows(const Problem& problem, int64_t rows) {
  Checkpoint* const next = problem.checkpoint;
  if (next == nullptr || (next->rows_left -= rows) > 0) return;
  next->rows_left = kCheckpointRows<Op>;
  next->reach(*next);
}

}  // namespace scanjit::kernel
