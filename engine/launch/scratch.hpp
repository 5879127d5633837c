// The scratch memory of one run, carved from a single block.
#pragma once

#include <cstddef>
#include <functional>

#include "engine/codegen/generate.hpp"
#include "engine/launch/job.hpp"

namespace scanjit::engine {

/// The three arguments of the kernels.
struct Arguments {
  kernel::Problem problem{};
  std::vector<kernel::View> views{};
  std::vector<std::uint64_t> uniforms{};
};

/// How the device in question gets and fills scratch memory.
struct Allocator {
  std::function<void*(std::size_t bytes)> allocate;
  std::function<void(void* to, const void* from, std::size_t bytes)> copy;
};

/// Allocates once. Inputs that the run would overwrite too early, and host offsets that a GPU
/// needs, are copied into the scratch.
Arguments make_arguments(const Generated& code, const Job& job, kernel::Report* report,
                         const Allocator& allocator);

}  // namespace scanjit::engine
