// This folder's whole interface, for a build with no CUDA Toolkit.
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/memory.hpp"
#include "runtime/cuda/module.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/cuda/stream.hpp"
#include "runtime/failure.hpp"
#include "runtime/trace.hpp"

// NOLINTBEGIN: the signatures are those of the real functions, whose arguments these ignore.
namespace scanjit::runtime {

TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;

}  // namespace scanjit::runtime

namespace scanjit::runtime::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Failure(Failure::Cause::Unavailable,
                "this build of scanjit is CPU-only; build it with a CUDA Toolkit to use a GPU");
}

}  // namespace

const std::vector<Device>& devices() { refuse(); }
std::optional<int> device_holding(const void*) { return {}; }

std::shared_ptr<void> allocate(int, std::size_t) { refuse(); }
void copy(int, void*, const void*, std::size_t) { refuse(); }

std::string nvrtc_version() { refuse(); }
std::vector<int> nvrtc_architectures() { refuse(); }
std::string compile_to_cubin(const Unit&, int) { refuse(); }
std::string compile_to_ptx(const Unit&, int) { refuse(); }
std::string cubin_recipe(int) { refuse(); }

struct Module::Library {};
Module::Module(std::string) { refuse(); }
Module::~Module() = default;
Kernel Module::kernel(const char*, int, int) const { refuse(); }

struct Submission::Batch {};
Submission::Submission(int, void*, std::shared_ptr<const void>) { refuse(); }
Submission::~Submission() = default;
void* Submission::scratch(std::size_t) { refuse(); }
void Submission::copy(void*, const void*, std::size_t) { refuse(); }
void Submission::launch(const Launch&) { refuse(); }
void Submission::launch_all(std::span<const Launch>) { refuse(); }
std::shared_ptr<const Completion> Submission::completion() const { refuse(); }

}  // namespace scanjit::runtime::cuda
// NOLINTEND
