// NVRTC's functions, from wherever the machine keeps them.
#pragma once

#include <nvrtc.h>

#include <cstdint>

#include "runtime/cuda/symbol.hpp"

namespace scanjit::runtime::cuda {

struct Nvrtc {
  void* library;
  int major = 0;
  int minor = 0;
  std::uintmax_t file_bytes = 0;  ///< Tells apart patch releases, which report one version.

  SCANJIT_SYMBOL(nvrtcVersion);
  SCANJIT_SYMBOL(nvrtcGetErrorString);
  SCANJIT_SYMBOL(nvrtcGetNumSupportedArchs);
  SCANJIT_SYMBOL(nvrtcGetSupportedArchs);

  SCANJIT_SYMBOL(nvrtcCreateProgram);
  SCANJIT_SYMBOL(nvrtcCompileProgram);
  SCANJIT_SYMBOL(nvrtcDestroyProgram);
  SCANJIT_SYMBOL(nvrtcGetCUBIN);
  SCANJIT_SYMBOL(nvrtcGetCUBINSize);
  SCANJIT_SYMBOL(nvrtcGetPTX);
  SCANJIT_SYMBOL(nvrtcGetPTXSize);
  SCANJIT_SYMBOL(nvrtcGetProgramLog);
  SCANJIT_SYMBOL(nvrtcGetProgramLogSize);
};

/// Opens NVRTC, which is never closed. A failure is thrown, not remembered.
const Nvrtc& nvrtc();

}  // namespace scanjit::runtime::cuda
