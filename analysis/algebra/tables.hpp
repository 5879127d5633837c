// Transition tables as maps. They work on the numbers of a machine's states, of type U32.
#pragma once

#include <cstddef>
#include <optional>

#include "analysis/algebra/monoid.hpp"
#include "analysis/facts/machine.hpp"

namespace scanjit::analysis {

/// With no more states than this, a table is a nibble for each in one word.
inline constexpr std::size_t kMaxNibbles = 16;

/// What a row does to a machine.
class RowTable {
 public:
  /// From the machine's symbol.
  explicit RowTable(const Machine& machine);
  /// From the number of the state that each state leads to.
  explicit RowTable(ir::Tuple next);

  [[nodiscard]] std::size_t states() const { return states_; }
  /// Null if there are too many states.
  [[nodiscard]] ir::Expr nibbles() const { return entries_ ? ir::Expr() : row_; }
  [[nodiscard]] ir::Expr next(ir::Expr state) const;

 private:
  std::size_t states_;
  ir::Expr entries_;  // An Array, unless they are nibbles.
  ir::Expr row_;      // The nibbles, or where the row's entries start.
};

/// A map is a whole table, in nibbles. Here and below, `decode` is the number that `state` leads
/// to.
Monoid nibble_monoid(const RowTable& row, ir::Expr state);
/// A map is the number of a table. Nothing if rows can compose to more than `most_tables`.
std::optional<Monoid> numbered_monoid(const Machine& machine, ir::Expr state,
                                      std::size_t most_tables);

}  // namespace scanjit::analysis
