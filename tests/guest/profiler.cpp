// A stand-in for a profiler, which NVTX loads. It records the ranges that it is told of.
#include <nvtx3/nvToolsExt.h>

#include <string>

namespace {

std::string ranges;

int push(const char* name) {
  ranges.append("[").append(name);
  return 0;
}

int pop() {
  ranges += ']';
  return 0;
}

}  // namespace

extern "C" const char* recorded_ranges() { return ranges.c_str(); }

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t table_of) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(table_of(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &size) == 0) return 0;
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *functions[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
