// The state of a stand-in for the CUDA driver, which tests read and set.
#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <memory>
#include <vector>

struct CUctx_st {
  CUdevice device = 0;
  unsigned long long id = 0;  ///< 0 once it is destroyed.
};

struct CUgraph_st {
  std::size_t nodes = 0;
  std::vector<std::shared_ptr<void>> user_objects{};
};

/// Runs nothing until it is waited for or drained.
struct CUstream_st {
  CUcontext context = nullptr;
  CUgraph capturing = nullptr;
  std::vector<std::function<void()>> queue{};
  std::size_t done = 0;
  unsigned long long id = 0;

  void drain() {
    while (done < queue.size()) queue[done++]();
  }
};

namespace scanjit::test {

struct MockAllocation {
  CUmemorytype type;
  CUcontext context;
  unsigned long long context_id;
  unsigned long long id;
};

/// Two GPUs, for one thread. The second has no memory pools, and both are sm_86 unless the variable
/// MOCK_ARCHITECTURE has another number. Every kernel stores 1 in the `int` that its first argument
/// points to.
struct MockDriver {
  bool initialised = false;
  CUresult fault = CUDA_SUCCESS;  ///< What launches and waits return.
  std::vector<CUcontext> stack{};
  CUctx_st primary[2]{{.device = 0}, {.device = 1}};
  unsigned long long last_id = 0;
  CUstream_st default_stream{};
  CUcontext launched_in = nullptr;
  std::map<CUdeviceptr, MockAllocation> allocations{};
  std::size_t largest_allocation = 1 << 20;
  int shared_limit = 48 << 10;
  int libraries = 0;
  int events = 0;
  int graphs = 0;  ///< Instances that have not been destroyed.
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
};

MockDriver& mock_driver();

}  // namespace scanjit::test
