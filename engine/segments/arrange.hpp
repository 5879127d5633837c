// Turns the segment forms that kernels cannot read as they are into offsets, and for groups into
// an order of the rows. None of this depends on the operator, so it is compiled ahead of time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/request/arrangement.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

/// Where the result goes. All of it may hold rubbish before; after a fault all but the verdict may.
struct Arranged {
  /// Room for `count + 1` offsets into the rows in scan order, of which one more is written than
  /// segments are found. For ranges, the prefix sum of their lengths.
  std::int64_t* offsets = nullptr;
  /// For groups and ids: the input row at each place in scan order. A GPU can do without it.
  std::int64_t* index = nullptr;
  kernel::Verdict* verdict = nullptr;
};

/// Copies a column into scan order, or back, unless the verdict is that it lies so already.
struct Permutation {
  kernel::View column;
  void* sorted;
  int bytes;  ///< Of each value.
  const Arrangement* arrangement;
  void* work;  ///< As that left it.
  const kernel::Verdict* verdict;
  bool returns;  ///< Whether it goes back.
};

class Repetition;

void arrange_on_host(const Arrangement& arrangement, const Arranged& result);

/// The device memory that `arrange_on_cuda` works in. Reads no column and launches nothing.
std::size_t arrangement_work_bytes(const Arrangement& arrangement, int device);

/// These enqueue their work with the stream's context current. They neither synchronise nor
/// allocate. `work` is aligned to 128 bytes.
void arrange_on_cuda(const Arrangement& arrangement, const Arranged& result, void* work, int device,
                     void* stream);
void permute_on_cuda(const Permutation& permutation, int device, void* stream);
void repeat_on_cuda(const Repetition& repetition, const Arranged& result, int device, void* stream);

}  // namespace scanjit::engine
