// Clang, in this process, as a compiler for this CPU. It reads no file of the machine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/unit.hpp"

namespace scanjit::runtime::host {

/// A target is this, for just this CPU's model and features, or one of `portable_targets`.
inline constexpr std::string_view kThisCpu = "cpu";

/// Levels of the instruction set, such as `x86-64-v3`, with the most capable first.
std::vector<std::string_view> portable_targets();
bool can_run(std::string_view portable_target);

/// C++20 in which integers wrap, with no fused multiply-add, `errno`, exceptions, RTTI or
/// constructors of globals.
std::string compile_to_object(const Unit& unit, std::string_view target = kThisCpu);

/// All that shapes an object besides its unit: Clang's version, the flags and the CPU's features.
std::string object_recipe(std::string_view target = kThisCpu);

/// The width of the vectors that code for this CPU is compiled to use.
int vector_bytes();

}  // namespace scanjit::runtime::host
