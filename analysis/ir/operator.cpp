// Functions that follow from an operator's own.
#include "analysis/ir/operator.hpp"

#include <algorithm>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

bool Operator::is_added(int column) const {
  return (gaps && column == gaps->present) || std::ranges::any_of(shifts, [&](const Shift& shift) {
           return column == shift.value || column == shift.flag;
         });
}

ir::Tuple state_at_head(const Operator& op) {
  return op.first ? *op.first : ir::substitute(op.step, ir::Role::State, op.init);
}

}  // namespace scanjit::analysis
