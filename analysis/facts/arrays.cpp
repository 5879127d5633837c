// A clamped index picks the last element whose place it has reached.
#include "analysis/facts/arrays.hpp"

#include <utility>

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {

using namespace ir;

Component without_arrays(const Component& component) {
  constexpr std::size_t kLongest = 16;  // No family couples more variables.
  return component.with_step(rewrite(component, [&](Expr node, Tuple operands) {
    if (node->op != Op::Index || component.is_dependent(node[1]) ||
        node[0]->operands.size() > kLongest) {
      return rebuild(node, std::move(operands));
    }
    const Expr array = operands[0];
    Expr element = array[0];
    for (std::size_t i = 1; i < array->operands.size(); ++i) {
      element = select(le(constant_like(node[1], i), node[1]), array[i], element);
    }
    return element;
  }));
}

}  // namespace scanjit::analysis
