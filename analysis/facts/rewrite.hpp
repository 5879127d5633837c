// Small pieces for building and rewriting the expressions of a family.
#pragma once

#include <functional>
#include <limits>
#include <span>

#include "analysis/facts/component.hpp"
#include "analysis/ir/build.hpp"

namespace scanjit::analysis {

inline ir::Expr is_nan(ir::Expr number) { return ~eq(number, number); }

inline ir::Expr magnitude(ir::Expr number) {
  return number->op == ir::Op::Fabs ? number : call(ir::Op::Fabs, number);
}

inline ir::Expr is_finite(ir::Expr number) {
  return lt(magnitude(number), constant_like(number, std::numeric_limits<double>::infinity()));
}

/// The larger of two, but never a NaN or infinite `b`.
inline ir::Expr larger_if_finite(ir::Expr a, ir::Expr b) {
  return select(lt(a, b) & is_finite(b), b, a);
}

inline bool is_sum(ir::Expr node) { return node->op == ir::Op::Add || node->op == ir::Op::Sub; }

/// Whether `expr` is the constant `number`.
template <class T>
bool equals(ir::Expr expr, T number) {
  return expr->is_constant() && expr->value == ir::Value::of(number).to(expr->type);
}

/// `condition ? a[i] : b[i]` for each `i`.
ir::Tuple select_each(ir::Expr condition, ir::Tuple a, const ir::Tuple& b);

/// The operation of `node` on other operands. It keeps the span, so that it can still be blamed.
ir::Expr rebuild(ir::Expr node, ir::Tuple operands);

/// The component's step with each dependent node replaced, from the variables up, by
/// `rule(node, operands)`, where the dependent ones among `operands` are already replaced.
ir::Tuple rewrite(const Component& component,
                  const std::function<ir::Expr(ir::Expr, ir::Tuple)>& rule);

/// The same for every node of `roots`.
ir::Tuple rewrite(std::span<const ir::Expr> roots,
                  const std::function<ir::Expr(ir::Expr, ir::Tuple)>& rule);

/// The dependent nodes that the step reaches if `operands(node)` are the only ones that a node
/// reads, operands first. They must be among the node's descendants.
ir::Tuple nodes_reached(const Component& component,
                        const std::function<ir::Tuple(ir::Expr)>& operands);

/// Whether `node` reads no variable but parameters and, if `or_own`, the component's own.
bool is_fixed(const Component& component, ir::Expr node, bool or_own);

/// The component's step from another state.
ir::Tuple step_from(const Component& component, const ir::Tuple& state);

}  // namespace scanjit::analysis
