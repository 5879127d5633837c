// The entry points of a CPU module, each of which every thread of a run calls. A generated unit
// defines `Operator`, the tile's shape and for a scan `SCANJIT_SCAN`, and then includes this file.
#pragma once

#ifdef SCANJIT_SCAN
#include "templates/cpu/scan.hpp"
#else
#include "templates/cpu/serial.hpp"
#endif

#define SCANJIT_RUN_KERNEL(name, ...)                                            \
  extern "C" void name(const Problem* problem, const Columns<Operator>* columns, \
                       const Operator::Uniforms* uniforms) {                     \
    __VA_ARGS__({*problem, *columns, *uniforms});                                \
  }

namespace scanjit::kernel {

#ifdef SCANJIT_SCAN
static_assert(Tile<Operator, kChunkRows>::kRows == kTileRows);
SCANJIT_RUN_KERNEL(scan, scan_tiles<Operator, kChunkRows>)
#ifdef SCANJIT_CHECKED
SCANJIT_RUN_KERNEL(repair, repair_segments<Operator, kChunkRows>)
#endif
#else
SCANJIT_RUN_KERNEL(serial, run_segments<Operator, kTileRows>)
#endif

}  // namespace scanjit::kernel
