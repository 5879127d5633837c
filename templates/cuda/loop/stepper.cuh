// One thread's state in the plain loop.
#pragma once

#include "templates/common/in_place.hpp"
#include "templates/common/row.hpp"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

/// It lies in registers.
template <class Op, bool kHasArrays = (Op::kArrayBytes > 0)>
class Stepper {
 public:
  explicit Stepper(void* /*room*/) {}

  template <class Head>
  SCANJIT_INLINE typename Op::Output run_row(const typename Op::Row& row, Head head,
                                             const typename Op::Uniforms& uniforms) {
    // A branch costs less than to choose each of many variables on every row.
    if constexpr (!Op::kHasFirst && sizeof state_ > 24) {
      if (head) {
        keep_branch();
        state_ = Op::initial(row, uniforms);
      }
      return advance_over(row, Known<false>{}, uniforms);
    } else {
      return advance_over(row, head, uniforms);
    }
  }

  void cut_chain() { kernel::cut_chain(state_); }

 private:
  template <class Head>
  SCANJIT_INLINE typename Op::Output advance_over(const typename Op::Row& row, Head head,
                                                  const typename Op::Uniforms& uniforms) {
    return kernel::run_row<Op>(state_, derive<Op>(state_, row, head, uniforms), head, uniforms);
  }

  typename Op::State state_{};
};

/// Its arrays lie in `room`, since registers cannot be indexed.
template <class Op>
class Stepper<Op, true> {
 public:
  explicit Stepper(void* room) : arrays_(*static_cast<Arrays*>(room)) {}

  SCANJIT_INLINE typename Op::Output run_row(const typename Op::Row& row, bool head,
                                             const typename Op::Uniforms& uniforms) {
    const InPlaceState<Op> state{scalars_, arrays_};
    if (head) state.enter(row, uniforms);
    typename Op::Output output = state.run_row(row, head, uniforms);
    Op::InPlace::conclude(output, scalars_, arrays_, row, uniforms);
    return output;
  }

  void cut_chain() { kernel::cut_chain(scalars_); }

 private:
  using Arrays = typename Op::InPlace::Arrays;
  static_assert(sizeof(Arrays) <= Op::kArrayBytes);

  typename Op::InPlace::Scalars scalars_{};
  Arrays& arrays_;
};

}  // namespace scanjit::kernel
