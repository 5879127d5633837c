// Arranges segments on a GPU. This is the library's only code that nvcc compiles.
#include "engine/segments/arrange.hpp"
#include "engine/segments/groups.cuh"
#include "engine/segments/ranges.cuh"
#include "engine/segments/repetition.hpp"
#include "engine/segments/runs.cuh"
#include "runtime/cuda/context.hpp"

namespace scanjit::engine {
namespace {

void arrange(const Arrangement& arrangement, const Arranged& result, Launcher& launcher) {
  switch (arrangement.form) {
    case Segments::Form::Ranges: return arrange_ranges(arrangement, result, launcher);
    case Segments::Form::Groups:
    case Segments::Form::Ids: return arrange_groups(arrangement, result, launcher);
    default: return arrange_runs(arrangement, result, launcher);
  }
}

__global__ void repeat(Repetition repetition, Arranged result) {
  repetition.write(thread_index(), thread_count(), result);
}

}  // namespace

std::size_t arrangement_work_bytes(const Arrangement& arrangement, int device) {
  // CUB sizes its storage for the current device.
  const runtime::cuda::ContextScope scope(runtime::cuda::context_for(device));
  Launcher launcher(device, nullptr, nullptr, /*measures=*/true);
  arrange(arrangement, {}, launcher);
  return std::max<std::size_t>(launcher.bytes(), 1);
}

void arrange_on_cuda(const Arrangement& arrangement, const Arranged& result, void* work, int device,
                     void* stream) {
  Launcher launcher(device, stream, work);
  arrange(arrangement, result, launcher);
}

void permute_on_cuda(const Permutation& permutation, int device, void* stream) {
  const auto follow = permutation.bytes == 1   ? follow_route<std::uint8_t>
                      : permutation.bytes == 2 ? follow_route<std::uint16_t>
                      : permutation.bytes == 4 ? follow_route<std::uint32_t>
                                               : follow_route<std::uint64_t>;
  Launcher launcher(device, stream, permutation.work);
  const Route route(*permutation.arrangement, permutation.verdict, launcher);
  follow(route, permutation.column, permutation.sorted, permutation.returns, launcher);
}

void repeat_on_cuda(const Repetition& repetition, const Arranged& result, int device,
                    void* stream) {
  Launcher(device, stream).launch(repeat, repetition.size(), repetition, result);
}

}  // namespace scanjit::engine
