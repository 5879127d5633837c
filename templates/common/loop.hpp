// The plain loop, which is an operator's meaning.
#pragma once

#include "templates/common/columns.hpp"

namespace scanjit::kernel {

/// The state after a row. Both sides are computed, since neither can trap and a branch costs more.
template <class Op>
typename Op::State advance(const typename Op::State& state, const typename Op::Row& row, bool head,
                           const typename Op::Uniforms& uniforms) {
  return Op::choose(head, Op::start(row, uniforms), Op::step(state, row, uniforms));
}

template <class Op>
void run_segment(const Run<Op>& run, int64_t segment) {
  const int64_t begin = run.problem.segments.offset(segment);
  const int64_t end = run.problem.segments.offset(segment + 1);
  typename Op::State state{};
#pragma unroll 1
  for (int64_t at = begin; at < end; ++at) {
    const auto row = run.columns.load(at);
    state = advance<Op>(state, row, at == begin, run.uniforms);
    run.columns.store(at, Op::emit(state, row, run.uniforms));
  }
}

}  // namespace scanjit::kernel
