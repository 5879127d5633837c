// The IR as C++ text, for people to read and for compilers to build.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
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

/// Spells a variable, as a primary or postfix expression.
using Namer = std::function<std::string(Variable)>;

Printed print(std::span<const Expr> roots, Dialect dialect, const Namer& name);

/// Prints a function a few values at a time, for a caller that has statements to put between them.
class Printer {
 public:
  /// `roots` are all that the function computes.
  Printer(std::span<const Expr> roots, Dialect dialect, Namer name);
  ~Printer();

  /// Declares only the shared values that no earlier call has.
  Printed print(std::span<const Expr> values);
  /// A name for a variable of the caller's own.
  std::string new_name();
  /// From here on, `node` is spelled `name`.
  void define(Expr node, std::string name);
  [[nodiscard]] bool has_printed(Expr node) const;

 private:
  class Speller;
  std::unique_ptr<Speller> speller_;
};

}  // namespace scanjit::ir
