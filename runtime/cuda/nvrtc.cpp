// Compiles a unit with NVRTC.
#include "runtime/cuda/nvrtc.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc_library.hpp"
#include "runtime/deep_stack.hpp"

namespace scanjit::runtime::cuda {
namespace {

using Program =
    std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, void (*)(nvrtcProgram program)>;

void check(nvrtcResult status, const std::string& log = "") {
  if (status == NVRTC_SUCCESS) return;
  throw Failure(
      status == NVRTC_ERROR_OUT_OF_MEMORY ? Failure::Cause::OutOfMemory : Failure::Cause::Compiler,
      fmt::format("NVRTC failed on the generated code ({}):\n{}",
                  nvrtc().nvrtcGetErrorString(status), log));
}

/// `kind` is "sm" for a cubin and "compute" for PTX alone.
std::vector<std::string> flags_for(std::string_view kind, int architecture) {
  const std::vector<int> known = nvrtc_architectures();
  if (!std::ranges::binary_search(known, architecture)) {
    throw Failure(Failure::Cause::BadTarget,
                  fmt::format("scanjit with NVRTC {} cannot compile for sm_{}; it knows sm_{}",
                              nvrtc_version(), architecture, fmt::join(known, ", sm_")));
  }
  std::vector<std::string> flags{fmt::format("--gpu-architecture={}_{}", kind, architecture),
                                 "--std=c++20", "--fmad=false", "-default-device",
                                 "--no-source-include"};
  const std::pair version{nvrtc().major, nvrtc().minor};
  // Left alone, NVRTC calls setrlimit on the whole process.
  if (version >= std::pair{12, 4}) flags.emplace_back("--modify-stack-limit=false");
  // Kernels use neither textures nor the device runtime, whose declarations take time to parse.
  if (version >= std::pair{12, 4}) flags.emplace_back("--minimal");
  // Its own cache would repeat ours, and it initialises the driver to reach it.
  if (version >= std::pair{12, 9}) flags.emplace_back("--no-cache");
  return flags;
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  std::ranges::transform(strings, pointers.begin(), &std::string::c_str);
  return pointers;
}

template <class GetSize, class Get>
std::string read(const Program& program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check(get_size(program.get(), &size));
  std::string bytes(size, '\0');
  check(get(program.get(), bytes.data()));
  return bytes;
}

std::string without_terminator(std::string text) {
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

Program compile(const Unit& unit, const std::vector<std::string>& flags) {
  std::vector<std::string> names;
  std::vector<std::string> texts;
  for (const Header& header : unit.headers) {
    names.emplace_back(header.name);
    texts.emplace_back(header.text);
  }
  const Nvrtc& api = nvrtc();
  nvrtcProgram handle = nullptr;
  check(api.nvrtcCreateProgram(&handle, unit.source.c_str(), "unit.cu",
                               static_cast<int>(names.size()), c_strings(texts).data(),
                               c_strings(names).data()));
  Program program(handle, [](nvrtcProgram done) { nvrtc().nvrtcDestroyProgram(&done); });

  const nvrtcResult status =
      api.nvrtcCompileProgram(handle, static_cast<int>(flags.size()), c_strings(flags).data());
  check(status,
        without_terminator(read(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)));
  return program;
}

}  // namespace

std::string nvrtc_version() { return fmt::format("{}.{}", nvrtc().major, nvrtc().minor); }

std::vector<int> nvrtc_architectures() {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> architectures(count);
  check(nvrtc().nvrtcGetSupportedArchs(architectures.data()));
  std::erase_if(architectures, [](int each) { return each < kOldestArchitecture; });
  return architectures;
}

std::string compile_to_cubin(const Unit& unit, int architecture) {
  return on_deep_stack([&] {
    const Program program = compile(unit, flags_for("sm", architecture));
    return read(program, nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN);
  });
}

std::string compile_to_ptx(const Unit& unit, int architecture) {
  return on_deep_stack([&] {
    const Program program = compile(unit, flags_for("compute", architecture));
    return without_terminator(read(program, nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX));
  });
}

std::string cubin_recipe(int architecture) {
  const std::vector<std::string> flags = flags_for("sm", architecture);
  return fmt::format("NVRTC {} of {} bytes {}", nvrtc_version(), nvrtc().file_bytes,
                     fmt::join(flags, " "));
}

}  // namespace scanjit::runtime::cuda
