// Clang, in this process, as a compiler for this CPU. It reads no file of the machine.
#pragma once

#include <string>

#include "runtime/unit.hpp"

namespace scanjit::runtime::host {

/// C++20 in which integers wrap, with no fused multiply-add, `errno`, exceptions, RTTI or
/// constructors of globals.
std::string compile_to_object(const Unit& unit);

/// All that shapes an object besides its unit: Clang's version, the flags and the CPU's features.
std::string object_recipe();

/// The width of the vectors that code for this CPU is compiled to use.
int vector_bytes();

}  // namespace scanjit::runtime::host
