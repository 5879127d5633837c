// One sentence for each kind of operation that stands in the way of a monoid.
#include "analysis/algebra/blame.hpp"

#include <fmt/format.h>

namespace scanjit::analysis {
namespace {

using namespace ir;

std::string what_it_does(const Component& component, Expr node) {
  const bool last_is_dependent = component.is_dependent(node->operands.back());
  switch (node->op) {
    case Op::Eq:
    case Op::Lt:
    case Op::Le:
    case Op::Select:
      return "branches on the old value, and not as a running minimum, maximum or clamp does";
    case Op::Cast:
    case Op::Bitcast:
      return fmt::format("converts the old value from `{}` to `{}`, which no map can follow",
                         spelling(node[0]->type), spelling(node->type));
    case Op::Array:
    case Op::Index: return "takes the old value through an array with a computed index";
    case Op::Mul:
      if (!last_is_dependent || !component.is_dependent(node[0])) break;
      return "multiplies two terms that both depend on the old value, so it is not linear";
    case Op::Div:
      return last_is_dependent ? "divides by the old value"
                               : "divides the old value as an integer, which truncates on each row";
    case Op::Rem: return "takes a remainder that depends on the old value";
    case Op::Shr: return "shifts the old value right, which drops bits on each row";
    case Op::Shl:
      if (!last_is_dependent) break;
      return "shifts by a count that depends on the old value";
    case Op::Not:
    case Op::And:
    case Op::Or:
    case Op::Xor: return "mixes this bitwise operation on the old value with other kinds";
    default:
      if (!is_function(node->op)) break;
      return fmt::format("passes the old value through `{}`", function_of(node->op).name);
  }
  return "mixes this arithmetic on the old value with operations of other kinds";
}

}  // namespace

Decline blame(const Component& component, Expr guilty) {
  return {fmt::format("the update of {} {}", component.names(), what_it_does(component, guilty)),
          guilty->span};
}

}  // namespace scanjit::analysis
