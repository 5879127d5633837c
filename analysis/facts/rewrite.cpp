// Bottom-up rewriting of a component's dependent expressions.
#include "analysis/facts/rewrite.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using namespace ir;

Tuple select_each(Expr condition, Tuple a, const Tuple& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = select(condition, a[i], b[i]);
  return a;
}

Expr rebuild(Expr node, Tuple operands) {
  if (operands == node->operands) return node;
  node->graph->set_span(node->span);
  const Expr rebuilt = node->graph->make(node->op, node->type, std::move(operands));
  node->graph->set_span({});
  return rebuilt;
}

Tuple rewrite(const Component& component, const std::function<Expr(Expr, Tuple)>& rule) {
  std::unordered_map<Expr, Expr> replacements;
  const auto replaced = [&](Tuple nodes) {
    for (Expr& node : nodes) {
      if (component.is_dependent(node)) node = replacements.at(node);
    }
    return nodes;
  };
  for (const Expr node : component.dependents()) {
    replacements[node] = rule(node, replaced(node->operands));
  }
  return replaced(component.step());
}

Tuple rewrite(std::span<const Expr> roots, const std::function<Expr(Expr, Tuple)>& rule) {
  std::unordered_map<Expr, Expr> rewritten;
  const auto each_of = [&](std::span<const Expr> nodes) {
    Tuple results;
    for (const Expr node : nodes) results.push_back(rewritten.at(node));
    return results;
  };
  for (const Expr node : post_order(roots)) rewritten[node] = rule(node, each_of(node->operands));
  return each_of(roots);
}

Tuple nodes_reached(const Component& component, const std::function<Tuple(Expr)>& operands) {
  std::unordered_set<Expr> reached(component.step().begin(), component.step().end());
  Tuple nodes;
  const Tuple& all = component.dependents();
  for (std::size_t i = all.size(); i-- > 0;) {
    if (!reached.contains(all[i])) continue;
    nodes.push_back(all[i]);
    for (const Expr operand : operands(all[i])) reached.insert(operand);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

bool is_fixed(const Component& component, Expr node, bool or_own) {
  return std::ranges::all_of(post_order(Tuple{node}), [&](Expr each) {
    return each->op != Op::Variable || each->is(Role::Parameter) ||
           (or_own && component.is_dependent(each));
  });
}

Tuple step_from(const Component& component, const Tuple& state) {
  return rewrite(component, [&](Expr node, Tuple operands) {
    return node->op == Op::Variable ? state[component.position(node)]
                                    : rebuild(node, std::move(operands));
  });
}

}  // namespace scanjit::analysis
