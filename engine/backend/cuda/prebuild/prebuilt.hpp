// The GPU's kernels that know no operator, which are compiled as the library is built.
#pragma once

#include "runtime/unit.hpp"

namespace scanjit::engine {

inline constexpr const char* kHelperSource = "#include \"templates/cuda/prepare.cuh\"\n";

/// One for each architecture. They serve only the NVRTC that made them, since a machine with an
/// older one may have a driver that cannot load them.
std::span<const runtime::Prebuilt> helper_cubins();

}  // namespace scanjit::engine
