// A component as a state machine: the states that it can reach, and what rows do to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/facts/component.hpp"
#include "analysis/ir/interpreter.hpp"

namespace scanjit::analysis {

/// For each state, the number of the one that it leads to.
using Table = std::vector<std::uint8_t>;
inline constexpr std::size_t kMaxMachineStates = 256;

/// Rows that do the same to every state are one *symbol*.
struct Machine {
  std::vector<ir::Values> states{};  ///< In increasing order. No row leads out of them.
  std::vector<Table> tables{};       ///< For each symbol.
  ir::Expr symbol{};  ///< A row's, as a choice of constants. Null if rows are too varied for that.

  /// The number of rows after which all states have come to one, if it is at most `most`.
  [[nodiscard]] std::optional<int> memory(int most) const;
};

/// The machine that the operator's start leads to, whatever the rows hold. Nothing if none of 2 to
/// `most_states` states is found.
std::optional<Machine> machine_from_start(const Component& component, std::size_t most_states);

/// The machine of a few Bool variables, in all the states that they can hold.
Machine machine_of_bools(const Component& component);

/// The step from one state, as coefficients.
ir::Tuple step_from(const Component& component, const ir::Values& state);

}  // namespace scanjit::analysis
