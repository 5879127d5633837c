// Arranging on a GPU, for a build with no CUDA Toolkit.
#include "engine/segments/arrange.hpp"
#include "runtime/failure.hpp"

namespace scanjit::engine {
namespace {

[[noreturn]] void refuse() {
  throw runtime::Failure(runtime::Failure::Cause::Unavailable, "this build of scanjit is CPU-only");
}

}  // namespace

// NOLINTBEGIN: the signatures are those of the real functions, whose arguments these ignore.
std::size_t arrangement_work_bytes(const Arrangement&, int) { refuse(); }
void arrange_on_cuda(const Arrangement&, const Arranged&, void*, int, void*) { refuse(); }
void permute_on_cuda(const Permutation&, int, void*) { refuse(); }
void repeat_on_cuda(const Repetition&, const Arranged&, int, void*) { refuse(); }
// NOLINTEND

}  // namespace scanjit::engine
