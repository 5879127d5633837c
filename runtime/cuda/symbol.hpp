// Functions of a library that is opened at run time, with the types that its header gives them.
#pragma once

#include <dlfcn.h>

#include <string>

#include "runtime/failure.hpp"

/// Declares a member that points to `function` in the enclosing struct's `library`. Where a header
/// renames a function to one of its versions (`cuMemAlloc_v2`), member and symbol follow it.
#define SCANJIT_SYMBOL(function) SCANJIT_RENAMED_SYMBOL(function)
#define SCANJIT_RENAMED_SYMBOL(function) \
  decltype(&::function) function =       \
      reinterpret_cast<decltype(&::function)>(symbol(library, #function))

namespace scanjit::runtime::cuda {

inline void* symbol(void* library, const char* name) {
  if (void* address = ::dlsym(library, name)) return address;
  throw Failure(Failure::Cause::Unavailable,
                std::string("this CUDA installation is too old: ") + ::dlerror());
}

}  // namespace scanjit::runtime::cuda
