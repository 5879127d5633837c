// The driver's functions over `MockDriver`. Misuse that the real one leaves undefined aborts here.
#include "tests/runtime/cuda/mock_driver.hpp"

#include <cstdlib>
#include <cstring>

// NOLINTBEGIN: these are the driver's names and signatures, and its handles are never freed.
struct CUevent_st {
  CUcontext context;
  unsigned long long context_id;
  CUstream stream = nullptr;
  std::size_t position = 0;
};

struct CUgraphExec_st {
  std::vector<int*> targets;
};

scanjit::test::MockDriver& scanjit::test::mock_driver() {
  static auto& state = *new MockDriver;
  return state;
}

namespace {

auto& mock = scanjit::test::mock_driver();

CUcontext current() { return mock.stack.empty() ? nullptr : mock.stack.back(); }
CUstream resolve(CUstream stream) { return stream ? stream : &mock.default_stream; }
void require(bool holds) { holds ? void() : std::abort(); }
void require_relaxed() { require(mock.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED); }
void require_alive(CUevent event) { require(event->context->id == event->context_id); }

template <class To, class Value>
CUresult give(To* to, Value value) {
  *to = (To)value;
  return CUDA_SUCCESS;
}

CUdeviceptr allocate(size_t bytes, CUmemorytype type) {
  const auto memory = (CUdeviceptr)std::memset(std::malloc(bytes), 0xff, bytes);
  mock.allocations[memory] = {type, current(), current()->id, ++mock.last_id};
  return memory;
}

CUresult enqueue(CUstream stream, std::function<void()> work) {
  require(current() && (!stream || stream->context == current()));
  resolve(stream)->queue.push_back(std::move(work));
  return CUDA_SUCCESS;
}

}  // namespace

// clang-format off
CUresult cuInit(unsigned) { return give(&mock.initialised, true); }
CUresult cuDriverGetVersion(int* version) { return give(version, CUDA_VERSION); }
CUresult cuGetErrorName(CUresult, const char** name) { return give(name, "MOCK"); }
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, "a mock error"); }

CUresult cuDeviceGetCount(int* count) { return give(count, 2); }
CUresult cuDeviceGet(CUdevice* device, int n) { return n == 0 || n == 1 ? give(device, n) : CUDA_ERROR_INVALID_DEVICE; }
CUresult cuDeviceGetName(char* name, int, CUdevice) { return std::strcpy(name, "Mock"), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, 1 << 20); }

CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current()); }
CUresult cuCtxGetDevice(CUdevice* device) { return current() ? give(device, current()->device) : CUDA_ERROR_INVALID_CONTEXT; }
CUresult cuCtxPushCurrent(CUcontext context) { return require(context->id), mock.stack.push_back(context), CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return mock.stack.pop_back(), CUDA_SUCCESS; }

CUresult cuLibraryLoadData(CUlibrary* library, const void*, CUjit_option*, void**, unsigned, CUlibraryOption*, void**, unsigned) { return ++mock.libraries, give(library, &mock); }
CUresult cuLibraryUnload(CUlibrary) { return --mock.libraries, CUDA_SUCCESS; }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary, const char*) { return give(kernel, &mock); }
CUresult cuKernelGetFunction(CUfunction* function, CUkernel) { return require(current()), give(function, &mock); }
CUresult cuKernelGetAttribute(int* bytes, CUfunction_attribute, CUkernel, CUdevice) { return give(bytes, mock.shared_limit); }
CUresult cuKernelSetAttribute(CUfunction_attribute, int bytes, CUkernel, CUdevice) { return give(&mock.shared_limit, bytes); }

CUresult cuMemFree(CUdeviceptr memory) { return require(mock.allocations.erase(memory)), std::free((void*)memory), CUDA_SUCCESS; }
CUresult cuMemFreeHost(void* memory) { return cuMemFree((CUdeviceptr)memory); }
CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream) { return enqueue(stream, [=] { cuMemFree(memory); }); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* memory, size_t bytes, CUmemoryPool, CUstream) { return cuMemAlloc(memory, bytes); }
CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned) { return require_relaxed(), give(memory, allocate(bytes, CU_MEMORYTYPE_HOST)); }
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* of) { return of->location.id == 0 ? give(pool, &mock) : CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) { return CUDA_SUCCESS; }
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) { return enqueue(stream, [=] { std::memcpy((void*)to, (void*)from, bytes); }); }

CUresult cuEventCreate(CUevent* event, unsigned) { return ++mock.events, give(event, new CUevent_st{current(), current()->id}); }
CUresult cuEventQuery(CUevent event) { return require_relaxed(), require_alive(event), event->stream->done < event->position ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent event) { return require_alive(event), cuStreamSynchronize(event->stream); }
CUresult cuStreamSynchronize(CUstream stream) { return resolve(stream)->drain(), mock.fault; }
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) { return give(context, stream->context); }
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return stream = resolve(stream), give(id, stream->id ? stream->id : stream->id = ++mock.last_id); }

CUresult cuGraphCreate(CUgraph* graph, unsigned) { return give(graph, new CUgraph_st); }
CUresult cuGraphDestroy(CUgraph graph) { return delete graph, CUDA_SUCCESS; }
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode*, size_t, const CUDA_KERNEL_NODE_PARAMS*) { return give(node, graph->nodes++); }
CUresult cuGraphInstantiate(CUgraphExec* instance, CUgraph graph, unsigned long long) { return ++mock.graphs, give(instance, new CUgraphExec_st{std::vector<int*>(graph->nodes)}); }
CUresult cuGraphExecDestroy(CUgraphExec instance) { return --mock.graphs, delete instance, CUDA_SUCCESS; }
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) { return give(&instance->targets.at((size_t)node), *(int**)kernel->kernelParams[0]); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) { return std::swap(*mode, mock.capture_mode), CUDA_SUCCESS; }
CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned, unsigned) { return give(object, new std::shared_ptr<void>(data, destroy)); }
CUresult cuUserObjectRelease(CUuserObject object, unsigned) { return delete (std::shared_ptr<void>*)object, CUDA_SUCCESS; }
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned, unsigned) { return graph->user_objects.push_back(*(std::shared_ptr<void>*)object), CUDA_SUCCESS; }
// clang-format on

#if CUDA_VERSION >= 13000
#define EDGE_DATA const CUgraphEdgeData**,
#else
#define EDGE_DATA
#endif
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*,
                                CUgraph* graph, const CUgraphNode**, EDGE_DATA size_t*) {
  *graph = resolve(stream)->capturing;
  return give(status, *graph != nullptr);
}

CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode*, const CUgraphNode*,
#if CUDA_VERSION >= 13000
                                const CUgraphEdgeData*,
#endif
                                size_t) {
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  require(!resolve(stream)->capturing);
  if (mock.fault != CUDA_SUCCESS) return mock.fault;
  for (int* target : instance->targets) enqueue(stream, [target] { *target = 1; });
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const char* named = std::getenv("MOCK_ARCHITECTURE");
  const int architecture = named ? std::atoi(named) : 86;
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return give(value, architecture / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return give(value, architecture % 10);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return give(value, 100 << 10);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return give(value, device == 0);
    default: return give(value, 6);
  }
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (context->id != 0) return give(id, context->id);
  require(context == current() || context == &mock.primary[context->device]);
  return CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (mock.primary[device].id == 0) mock.primary[device].id = ++mock.last_id;
  return give(context, &mock.primary[device]);
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > mock.largest_allocation) return CUDA_ERROR_OUT_OF_MEMORY;
  return give(memory, allocate(bytes, CU_MEMORYTYPE_DEVICE));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** answers,
                                CUdeviceptr pointer) {
  if (!mock.initialised) return CUDA_ERROR_NOT_INITIALIZED;
  const auto found = mock.allocations.find(pointer);
  if (found == mock.allocations.end()) return CUDA_SUCCESS;
  const auto [type, context, context_id, id] = found->second;
  for (unsigned i = 0; i < count && context->id == context_id; ++i) {
    if (which[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) give((int*)answers[i], type);
    if (which[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) give((int*)answers[i], context->device);
    if (which[i] == CU_POINTER_ATTRIBUTE_BUFFER_ID) give((unsigned long long*)answers[i], id);
  }
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  require_alive(event);
  require(event->context == current() && !resolve(stream)->capturing);
  event->stream = resolve(stream);
  event->position = event->stream->queue.size();
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction, void** arguments, void**) {
  require(config->numAttrs == 0);  // These GPUs are too old to overlap launches.
  if (mock.fault != CUDA_SUCCESS) return mock.fault;
  mock.launched_in = current();
  return enqueue(config->hStream, [target = *(int**)arguments[0]] { *target = 1; });
}
// NOLINTEND
