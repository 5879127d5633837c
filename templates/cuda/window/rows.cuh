// The kernels that give each row a thread, and need no maps.
#pragma once

#include "templates/common/control.hpp"
#include "templates/cuda/grid.cuh"
#include "templates/placement/windows.hpp"

namespace scanjit::kernel {

template <WindowOperator Op>
void shift_rows(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  SegmentRows<Op> rows(run);
  Grid::for_each(run.problem.live_rows(), [&](int64_t row) {
    rows.find(row);
    rows.shift(row);
  });
}

template <WindowOperator Op>
void loop_windows(const Run<Op>& run) {
  if (has_fault(run.problem)) return;
  SegmentRows<Op> rows(run);
  Grid::for_each(run.problem.live_rows(), [&](int64_t row) {
    rows.find(row);
    const auto own = rows[row];
    if (!are_in_order(run, rows[greater(row - 1, rows.begin())], own))
      run.problem.report->fault = Fault::Unordered;
    const int64_t start = rows.start_of(row, own, row);
    auto state = rows.loop(Op::start(rows[start], run.uniforms), start + 1, row);
    rows.store(row, run_row<Op>(state, own, row == start, run.uniforms));
  });
}

}  // namespace scanjit::kernel
