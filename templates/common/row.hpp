// What one row does, which is an operator's meaning. Every kernel on every device goes through
// this.
#pragma once

#include "templates/common/contract.hpp"

namespace scanjit::kernel {

/// Says whether a row starts a segment, where the kernel knows that as it is compiled. Elsewhere a
/// `bool` does, and both cases are computed, since a branch costs more.
template <bool kIsHead>
struct Known {
  constexpr operator bool() const { return kIsHead; }  // NOLINT(google-explicit-constructor)
};

template <class Op, class State>
SCANJIT_INLINE State if_head(bool head, const State& at_head, const State& otherwise) {
  return Op::choose(head, at_head, otherwise);
}

template <class Op, class State, bool kIsHead>
SCANJIT_INLINE const State& if_head(Known<kIsHead> /*head*/, const State& at_head,
                                    const State& otherwise) {
  return kIsHead ? at_head : otherwise;
}

/// The row with its derived columns, which `advance` and `run_row` need.
template <class Op, class Head>
SCANJIT_INLINE typename Op::Row derive(const typename Op::State& state, typename Op::Row row,
                                       Head head, const typename Op::Uniforms& uniforms) {
  if constexpr (Op::Derived::kSize > 0)
    Op::derive(row, if_head<Op>(head, Op::initial(row, uniforms), state), uniforms);
  return row;
}

/// A kernel may take the step through another function that gives the same state.
template <class Op>
struct PlainStep {
  SCANJIT_INLINE typename Op::State operator()(const typename Op::State& state,
                                               const typename Op::Row& row,
                                               const typename Op::Uniforms& uniforms) const {
    return Op::step(state, row, uniforms);
  }
};

/// The state after a row.
template <class Op, class Head, class Step = PlainStep<Op>>
SCANJIT_INLINE typename Op::State advance(const typename Op::State& state,
                                          const typename Op::Row& row, Head head,
                                          const typename Op::Uniforms& uniforms, Step step = {}) {
  if constexpr (Op::kHasFirst) {
    return if_head<Op>(head, Op::start(row, uniforms), step(state, row, uniforms));
  } else {
    return step(if_head<Op>(head, Op::initial(row, uniforms), state), row, uniforms);
  }
}

/// Advances `state` over a row, and gives the row's outputs.
template <class Op, class Head, class Step = PlainStep<Op>>
SCANJIT_INLINE typename Op::Output run_row(typename Op::State& state, const typename Op::Row& row,
                                           Head head, const typename Op::Uniforms& uniforms,
                                           Step step = {}) {
  const typename Op::State before = if_head<Op>(head, Op::initial(row, uniforms), state);
  state = advance<Op>(state, row, head, uniforms, step);
  return Op::emit(Op::kExclusive ? before : state, state, row, uniforms);
}

}  // namespace scanjit::kernel
