// NVTX is a header of the CUDA Toolkit, and opens a profiler's library only if one has asked.
#include "runtime/trace.hpp"

#include <nvtx3/nvToolsExt.h>

namespace scanjit::runtime {

TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }

TraceRange::~TraceRange() { nvtxRangePop(); }

}  // namespace scanjit::runtime
