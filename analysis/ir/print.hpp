// The IR as C++ text, for people to read and for compilers to build.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/ir/graph.hpp"

namespace scanjit::ir {

enum class Dialect : std::uint8_t {
  Readable,  ///< For people: much as the operator language, with long tables cut short.
  Portable,  ///< Any compiler's C++: calls into namespace `op` where C++ is undefined.
};

struct Printed {
  std::vector<std::string> statements;  ///< Declarations of shared values, named `t0`, `t1`, ...
  std::vector<std::string> results;     ///< One expression for each root.
};

/// `name` spells a variable, as a primary or postfix expression.
Printed print(std::span<const Expr> roots, Dialect dialect,
              const std::function<std::string(Variable)>& name);

}  // namespace scanjit::ir
