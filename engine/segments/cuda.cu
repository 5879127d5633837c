// Arranges segments on a GPU. This is the library's only code that nvcc compiles.
#include "engine/segments/arrange.hpp"
#include "engine/segments/groups.cuh"
#include "engine/segments/ranges.cuh"
#include "engine/segments/runs.cuh"
#include "runtime/cuda/context.hpp"

namespace scanjit::engine {
namespace {

void arrange(const Arrangement& arrangement, const Arranged& result, Launcher& launcher) {
  switch (arrangement.form) {
    case Segments::Form::Ranges: return arrange_ranges(arrangement, result, launcher);
    case Segments::Form::Groups: return arrange_groups(arrangement, result, launcher);
    case Segments::Form::Ids: return arrange_ids(arrangement, result, launcher);
    default:
      return arrange_runs(Keys(arrangement.columns[0]), arrangement.form == Segments::Form::Heads,
                          arrangement, result, launcher);
  }
}

}  // namespace

std::size_t arrangement_work_bytes(const Arrangement& arrangement, int device) {
  // CUB sizes its storage for the current device.
  const runtime::cuda::ContextScope scope(runtime::cuda::context_for(device));
  Launcher launcher(nullptr, device, nullptr);
  arrange(arrangement, {}, launcher);
  return std::max<std::size_t>(launcher.bytes(), 1);
}

void arrange_on_cuda(const Arrangement& arrangement, const Arranged& result, void* work, int device,
                     void* stream) {
  Launcher launcher(work, device, static_cast<cudaStream_t>(stream));
  arrange(arrangement, result, launcher);
}

}  // namespace scanjit::engine
