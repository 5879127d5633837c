// Enqueues one batch: its scratch, its copies and its launches.
#include "runtime/cuda/stream.hpp"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/cuda/context.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/ledger.hpp"
#include "runtime/cuda/memory.hpp"

namespace scanjit::runtime::cuda {
namespace {

/// The device's default pool is the application's to tune, and gives its memory back at every
/// synchronisation.
CUmemoryPool create_pool(int device) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  CUmemoryPool pool = nullptr;
  check(driver().cuMemPoolCreate(&pool, &properties), "create a memory pool");
  cuuint64_t keep_everything = std::numeric_limits<cuuint64_t>::max();
  check(driver().cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_everything),
        "configure a memory pool");
  return pool;
}

bool has_pools(int device) {
  int supported = 0;
  check(driver().cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                                      device_handle(device)),
        "describe the GPU");
  return supported != 0;
}

/// A pool belongs to no context, so it outlives them all. Null if the GPU has no pools, as some
/// virtual ones do not.
CUmemoryPool pool_of(int device) {
  static std::mutex mutex;
  static auto& pools = *new std::map<int, CUmemoryPool>;  // Outlives static destructors.
  const std::scoped_lock lock(mutex);
  CUmemoryPool& pool = pools[device];
  if (pool == nullptr && has_pools(device)) pool = create_pool(device);
  return pool;
}

/// Null unless the stream is being captured.
CUgraph graph_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
#if CUDA_VERSION >= 13000
  const CUresult asked =
      driver().cuStreamGetCaptureInfo(stream, &status, nullptr, &graph, nullptr, nullptr, nullptr);
#else
  const CUresult asked =
      driver().cuStreamGetCaptureInfo(stream, &status, nullptr, &graph, nullptr, nullptr);
#endif
  check(asked, "use the stream");
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? graph : nullptr;
}

}  // namespace

struct Submission::Batch {
  Batch(int ordinal, CUstream on, const Context& context)
      : device(ordinal), stream(on), scope(context), ledger(Ledger::of(context)) {}

  int device;
  CUstream stream;
  ContextScope scope;
  std::shared_ptr<Ledger> ledger;
  std::shared_ptr<Work> work;
  std::shared_ptr<const void> resources;
  bool captured = false;
  llvm::SmallVector<CUdeviceptr, 4> scratch;
};

Submission::Submission(int device, void* stream, std::shared_ptr<const void> resources) {
  auto* const handle = static_cast<CUstream>(stream);
  batch_ = std::make_unique<Batch>(device, handle, context_for(device, handle));
  batch_->work = std::make_shared<Work>(batch_->ledger);
  batch_->work->keep_alive(resources);
  batch_->resources = std::move(resources);
  if (CUgraph graph = graph_capturing(handle)) {
    batch_->captured = true;
    batch_->work->belong_to(graph);
  }
}

Submission::~Submission() {
  // A free fails only in a context that has failed, which the completion reports.
  for (const CUdeviceptr memory : batch_->scratch) driver().cuMemFreeAsync(memory, batch_->stream);
  batch_->work->mark_end(batch_->stream);
  batch_->ledger->track(std::move(batch_->work));
}

void* Submission::scratch(std::size_t bytes) {
  CUmemoryPool pool = pool_of(batch_->device);
  if (pool == nullptr) {
    const std::shared_ptr<void> plain = allocate(batch_->device, bytes);
    batch_->work->keep_alive(plain);
    return plain.get();
  }
  CUdeviceptr memory = 0;
  check(driver().cuMemAllocFromPoolAsync(&memory, std::max<std::size_t>(bytes, 1), pool,
                                         batch_->stream),
        "allocate scratch memory");
  batch_->scratch.push_back(memory);
  return to_pointer(memory);
}

void Submission::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (!device_holding(from)) {
    std::shared_ptr<const void> snapshot = batch_->ledger->staging().snapshot(from, bytes);
    from = snapshot.get();
    batch_->work->keep_alive(std::move(snapshot));
  }
  check(driver().cuMemcpyAsync(to_address(to), to_address(from), bytes, batch_->stream),
        "copy memory");
}

void Submission::launch(const Launch& launch) {
  CUlaunchAttribute overlap{};
  overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{launch.blocks,
                              1,
                              1,
                              launch.threads,
                              1,
                              1,
                              static_cast<unsigned>(launch.shared_bytes),
                              batch_->stream,
                              &overlap,
                              launch.overlaps_previous ? 1U : 0U};
  // Given a CUkernel in place of a function, the driver uses the stream's context.
  check(driver().cuLaunchKernelEx(&config, static_cast<CUfunction>(launch.kernel.handle),
                                  const_cast<void**>(launch.arguments.data()), nullptr),
        "launch a kernel");
}

void Submission::launch_all(std::span<const Launch> launches) {
  if (!batch_->captured &&
      batch_->ledger->graphs().try_launch(launches, batch_->stream, batch_->resources)) {
    return;
  }
  for (const Launch& each : launches) launch(each);
}

std::shared_ptr<const Completion> Submission::completion() const { return batch_->work; }

}  // namespace scanjit::runtime::cuda
