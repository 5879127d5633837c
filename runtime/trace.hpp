// Names stretches of a thread's time for profilers that read NVTX, such as Nsight Systems.
#pragma once

namespace scanjit::runtime {

/// With no profiler attached, it costs a test of one pointer at each end.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace scanjit::runtime
