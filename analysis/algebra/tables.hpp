// Numbers the transition tables that a machine's rows can compose to.
#pragma once

#include <cstddef>
#include <optional>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// A set of tables that is closed under composition. Their numbers are of type U32.
struct NumberedTables {
  ir::Tuple tables{};    ///< Constants, with a nibble for each state.
  ir::Tuple products{};  ///< The number of `first` and then `then` is at `then * size + first`.
  ir::Expr of_row{};     ///< The number of a row's table.

  [[nodiscard]] ir::Expr compose(ir::Expr first, ir::Expr then) const;
};

/// `row` is a row's table. Nothing unless it picks among constants, and those make few others.
std::optional<NumberedTables> number_tables(ir::Expr row, std::size_t states);

}  // namespace scanjit::analysis
