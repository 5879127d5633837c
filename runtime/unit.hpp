// What the runtime compiles.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace scanjit::runtime {

struct Header {
  std::string_view name;  ///< As `#include "..."` spells it.
  std::string_view text;
};

struct Prebuilt {
  std::string_view recipe;  ///< The compiler and flags that made it.
  std::string_view code;
};

/// A translation unit with all that it may include. Compilers see no other file.
struct Unit {
  std::string source{};
  std::vector<Header> headers{};
  std::span<const Prebuilt> cubins{};  ///< Of this unit, from when the library was built.
};

}  // namespace scanjit::runtime
