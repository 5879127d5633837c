// The plain loop across an array's lines: a warp takes a band from its first row to its last, and
// fetches several stages ahead. After a scan in bands, it runs the lines in which a seam failed.
#pragma once

#include "templates/common/control.hpp"
#include "templates/common/ends.hpp"
#include "templates/cuda/bands/band.cuh"
#include "templates/cuda/loop/stepper.cuh"

namespace scanjit::kernel {

/// Shared memory has the stages, and then each lane's arrays. Only lanes that `write` store.
template <class Op, int kBatch, int kRowBytes>
void walk_band(const Run<Op>& run, const Band<Op>& band, bool writes) {
  const int rows = run.problem.stage_rows;
  const int stage_bytes = rows * kLanes * kRowBytes;
  const auto stage = [&](uint32_t turn) {
    return Stage{dynamic_shared() + turn % kBandStages * stage_bytes, rows};
  };
  const auto left_from = [&](int64_t row) {
    return int(lesser<int64_t>(band.rows() - row, 2 * rows));
  };
  Stepper<Op> stepper(dynamic_shared() + kBandStages * stage_bytes +
                      lane_index() * Op::kArrayBytes);
  constexpr int kAhead = kBandStages - 1;
  uint32_t turn = 0;
#pragma unroll 1
  for (int64_t first = -kAhead * rows; first < band.rows(); first += rows, ++turn) {
    const int64_t later = first + kAhead * rows;
    sync_warp();
    if (later < band.rows()) band.fetch(stage(turn), later, 0, lesser(left_from(later), rows));
    await_older_copies<kAhead>();
    sync_warp();
    const int left = first < 0 ? 0 : left_from(first);
    // Whole batches run. Rows past the segment's end do no harm, whatever they hold.
#pragma unroll 1
    for (int at = 0; at < lesser(left, rows); at += kBatch) {
      typename Op::Row values[kBatch];
      typename Op::Output outputs[kBatch];
      band.read(stage(turn - kAhead), at, values);
      outputs[0] = stepper.run_row(values[0], first == 0 && at == 0, run.uniforms);
#pragma unroll
      for (int i = 1; i < kBatch; ++i) {
        if (i % 4 == 0) stepper.cut_chain();
        outputs[i] = stepper.run_row(values[i], Known<false>{}, run.uniforms);
      }
      band.store(first + at, writes ? left - at : 0, outputs);
    }
  }
}

/// One lane of each block calls this after a repair. The last tells the host.
inline void report_lines(const Problem& problem, uint64_t segments, uint64_t rows) {
  Repair& repair = problem.control->repair;
  add_to(&repair.segments, segments);
  add_to(&repair.serial_rows, rows);
  fence();
  if (fetch_add(&repair.finished, 1) + 1 < block_count()) return;
  fence();
  problem.report->repaired = repair.segments;
  problem.report->serial_rows = repair.serial_rows;
}

/// For blocks of one warp. The offsets have been validated.
template <SteppedOperator Op, int kBatch, int kRowBytes>
void run_bands(const Run<Op>& run) {
  const Problem& problem = run.problem;
  if (has_fault(problem)) return;
  const bool repairs = Op::kChecked && !problem.all_serial() && problem.control->needs_repair();
  // In place, a scan that has failed in its rehearsal writes nothing.
  const bool all = problem.all_serial() || (repairs && problem.rehearsed);
  if (!all && !repairs && (!Op::kSegmentOutputs || problem.segments.offsets == nullptr)) return;

  const int64_t bands = band_count(problem);
  uint64_t segments = 0;
  uint64_t rows = 0;
#pragma unroll 1
  for (int64_t each = block_index(); each < bands * problem.live_segments();
       each += block_count()) {
    const int64_t segment = each < bands ? 0 : each / bands;
    const Band<Op> band(run, each - segment * bands, segment);
    const uint32_t failed = repairs && band.failures() != nullptr ? *band.failures() : 0;
    segments += op::popcount(failed);
    rows += op::popcount(failed) * band.rows();
    if (band.rows() == 0) {
      if (band.exists()) fill_empty(run, band.of_segment());
    } else if (all || failed != 0) {
      const bool writes = all ? band.exists() : (failed >> lane_index() & 1) != 0;
      walk_band<Op, kBatch, kRowBytes>(run, band, writes);
    }
  }
  if (repairs && lane_index() == 0) report_lines(problem, segments, rows);
}

}  // namespace scanjit::kernel
