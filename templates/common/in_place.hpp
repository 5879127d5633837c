// What one row does in a loop that takes one at a time. It means the same as in row.hpp.
#pragma once

#include "templates/common/columns.hpp"

namespace scanjit::kernel {

/// A state as two objects, since a compiler keeps all of one in memory if any of it is indexed.
template <InPlaceOperator Op>
struct InPlaceState {
  using Functions = typename Op::InPlace;

  typename Functions::Scalars& scalars;
  typename Functions::Arrays& arrays;

  /// To be called before a segment's first row.
  SCANJIT_INLINE void enter(const typename Op::Row& row,
                            const typename Op::Uniforms& uniforms) const {
    if constexpr (!Op::kHasFirst || Op::kExclusive)
      Functions::reset(scalars, arrays, row, uniforms);
  }

  /// Advances over a row, and gives those outputs that each row has.
  SCANJIT_INLINE typename Op::Output run_row(const typename Op::Row& row, bool head,
                                             const typename Op::Uniforms& uniforms) const {
    typename Op::Output output{};
    if constexpr (Op::kExclusive) Functions::emit(output, scalars, arrays, row, uniforms);
    if constexpr (Op::kHasFirst) {
      if (head) Functions::start(scalars, arrays, row, uniforms);
    }
    if (!Op::kHasFirst || !head) Functions::step(scalars, arrays, row, uniforms);
    if constexpr (!Op::kExclusive) Functions::emit(output, scalars, arrays, row, uniforms);
    return output;
  }

  /// After a segment's last row, the outputs that it has one of.
  SCANJIT_INLINE typename Op::Output conclude(const typename Op::Row& row,
                                              const typename Op::Uniforms& uniforms) const {
    typename Op::Output output{};
    Functions::conclude(output, scalars, arrays, row, uniforms);
    return output;
  }
};

}  // namespace scanjit::kernel
