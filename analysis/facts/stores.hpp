// A step as a loop would run it: a state array with a computed index is memory, which a row loads
// from and stores to, and not as many variables that every row has to choose among.
#pragma once

#include <span>
#include <vector>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

struct Store {
  ir::Expr index;  ///< Clamped, as that of `Index` is.
  ir::Expr value;
};

/// A row sets all its elements to `filler` if `fills` holds, and then makes the `stores`.
struct StateArray {
  std::vector<int> variables{};
  ir::Expr fills{};  ///< These two are null if no row does.
  ir::Expr filler{};
  std::vector<Store> stores{};

  /// Whether the step goes on to read the new elements. If so, it has to make `old_reads` first.
  bool is_read_again = false;
  ir::Tuple old_reads{};

  /// All that has to be computed before the array is written.
  [[nodiscard]] ir::Tuple needs() const;
  /// Its variables as an Array.
  [[nodiscard]] ir::Expr in_role(const Operator& op, ir::Role role) const;
};

/// Whether `roots` read a new element of any of `arrays`.
bool reads_new(const ir::Tuple& roots, std::span<const StateArray> arrays);

/// Its expressions read an array's old elements as State variables, and its new ones as After.
struct InPlaceStep {
  /// What one `needs` reads no new element of itself or of a later one.
  std::vector<StateArray> arrays{};
  ir::Tuple scalars{};  ///< For each variable its new value, or null if it is in an array.

  /// All that a row computes.
  [[nodiscard]] ir::Tuple roots() const;
};

/// `step` is the operator's, as its source wrote it. Adds nodes to the operator's graph.
InPlaceStep step_in_place(const Operator& op, const ir::Tuple& step);

}  // namespace scanjit::analysis
