// The entry points of a GPU module. A generated unit defines `Operator`, and for a scan `Shape`
// and `SCANJIT_SCAN`, and then includes this file.
#pragma once

#include "templates/cuda/prepare.cuh"

#define SCANJIT_RUN_KERNEL(name, threads, blocks, ...)                                 \
  SCANJIT_KERNEL(threads, blocks)                                                      \
  name(SCANJIT_ARGUMENT(Problem) problem, SCANJIT_ARGUMENT(Columns<Operator>) columns, \
       SCANJIT_ARGUMENT(Operator::Uniforms) uniforms) {                                \
    __VA_ARGS__({problem, columns, uniforms});                                         \
  }

#ifdef SCANJIT_SCAN
#include "templates/cuda/scan.cuh"
#else
#include "templates/cuda/serial.cuh"
#endif

namespace scanjit::kernel {

SCANJIT_KERNEL(kHelperThreads, 1) validate(SCANJIT_ARGUMENT(Problem) problem) {
  validate_offsets(problem);
}

#ifdef SCANJIT_SCAN
SCANJIT_KERNEL(kHelperThreads, 1) prepare(SCANJIT_ARGUMENT(Problem) problem) {
  prepare_tiles(problem, Shape::kRows, Operator::kSlotWords);
}
SCANJIT_RUN_KERNEL(scan, Shape::kThreads, kResidentBlocks, scan_tile<Operator, Shape>)
#ifdef SCANJIT_CHECKED
SCANJIT_RUN_KERNEL(repair, kHelperThreads, 1, repair_segments<Operator, Shape>)
#endif
#else
SCANJIT_KERNEL(kHelperThreads, 1) prepare(SCANJIT_ARGUMENT(Problem) problem) {
  prepare_tiles(problem, 0, 0);
}
SCANJIT_RUN_KERNEL(serial, kHelperThreads, 1, run_segments<Operator>)
#endif

}  // namespace scanjit::kernel
