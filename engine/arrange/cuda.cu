// Arranges segments on a GPU. This is the library's only code that nvcc compiles.
#include "engine/arrange/groups.cuh"
#include "engine/arrange/ranges.cuh"
#include "engine/arrange/runs.cuh"
#include "engine/launch/arrange.hpp"
#include "runtime/cuda/context.hpp"

namespace scanjit::engine {
namespace {

void arrange(const Arrangement& arrangement, const Arranged& result, Workbench& bench) {
  switch (arrangement.form) {
    case Segments::Form::Ranges: return arrange_ranges(arrangement, result, bench);
    case Segments::Form::Groups: return arrange_groups(arrangement, result, bench);
    case Segments::Form::Ids: return arrange_ids(arrangement, result, bench);
    default:
      return arrange_runs(Keys(arrangement.columns[0]), arrangement.form == Segments::Form::Heads,
                          arrangement, result, bench);
  }
}

}  // namespace

std::size_t arrangement_work_bytes(const Arrangement& arrangement, int device) {
  // CUB sizes its storage for the current device.
  const runtime::cuda::ContextScope scope(runtime::cuda::context_for(device));
  Workbench bench(nullptr, device, nullptr);
  arrange(arrangement, {}, bench);
  return std::max<std::size_t>(bench.bytes(), 1);
}

void arrange_on_cuda(const Arrangement& arrangement, const Arranged& result, void* work, int device,
                     void* stream) {
  Workbench bench(work, device, static_cast<cudaStream_t>(stream));
  arrange(arrangement, result, bench);
}

}  // namespace scanjit::engine
