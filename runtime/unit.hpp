// What the runtime compiles.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scanjit::runtime {

struct Header {
  std::string_view name;  ///< As `#include "..."` spells it.
  std::string_view text;
};

/// A translation unit with all that it may include. Compilers see no other file.
struct Unit {
  std::string source{};
  std::vector<Header> headers{};
};

}  // namespace scanjit::runtime
