// Functions that follow from an operator's own.
#include "analysis/ir/operator.hpp"

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

ir::Tuple state_at_head(const Operator& op) {
  return op.first ? *op.first : ir::substitute(op.step, ir::Role::State, op.init);
}

}  // namespace scanjit::analysis
