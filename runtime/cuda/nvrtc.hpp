// NVRTC, opened at run time. None of this needs a GPU.
#pragma once

#include <string>
#include <vector>

#include "runtime/unit.hpp"

namespace scanjit::runtime::cuda {

/// Such as "13.0". Throws `Failure` with the reason if NVRTC cannot be opened.
std::string nvrtc_version();
/// The architectures that both NVRTC and the kernels support, in increasing order: 75, 80, ...
std::vector<int> nvrtc_architectures();

/// C++20, with no fused multiply-add, and with every function a device function.
std::string compile_to_cubin(const Unit& unit, int architecture);
std::string compile_to_ptx(const Unit& unit, int architecture);

/// All that shapes a cubin besides its unit: NVRTC's version, the flags and the architecture.
std::string cubin_recipe(int architecture);

}  // namespace scanjit::runtime::cuda
