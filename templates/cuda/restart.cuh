// How a GPU thread begins a segment, ahead of the row that does.
#pragma once

#include "templates/common/row.hpp"
#include "templates/cuda/intrinsics.cuh"

namespace scanjit::kernel {

/// Without `first`, a head only resets the state. This does that, and gives what `run_row` should
/// then be told. A branch costs less than to choose each of many variables on every row.
template <class Op, class Head>
SCANJIT_INLINE auto restart(typename Op::State& state, const typename Op::Row& row, Head head,
                            const typename Op::Uniforms& uniforms) {
  if constexpr (Op::kHasFirst) {
    return head;
  } else {
    if (head) {
      if constexpr (sizeof state > 24) keep_branch();
      state = Op::initial(row, uniforms);
    }
    return Known<false>{};
  }
}

}  // namespace scanjit::kernel
