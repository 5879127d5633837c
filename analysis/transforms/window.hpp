// The plans that start afresh for every row: a window over an operator, and one of its lags.
#pragma once

#include <compare>
#include <optional>

#include "analysis/transforms/window_map.hpp"

namespace scanjit::analysis {

/// What about a window decides its code.
struct WindowForm {
  std::optional<ir::Type> on{};  ///< The column that its width is measured on, unless in rows.
  bool reverse = false;
  bool counts = false;   ///< Whether it needs more than one row that is not missing.
  bool shallow = false;  ///< As for `window_map`.

  auto operator<=>(const WindowForm&) const = default;
};

/// The type of a width that is measured on such a column, or in rows.
ir::Type width_type(std::optional<ir::Type> on);

/// The operator gets two more parameters, the width and the I64 of the fewest rows, and with `on`
/// one more column. With `skips` it leaves missing rows out. `map` is for `plan`'s whole state, or
/// null to run every window as the loop. Adds nodes to the graph.
Plan window_plan(const Plan& plan, const WindowMap* map, bool skips, const WindowForm& form);

/// Its two outputs are the shift's columns. Adds nodes to the graph.
Plan shift_plan(const Operator& op, const Shift& shift);

}  // namespace scanjit::analysis
