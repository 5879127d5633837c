// Depth-first walks with an explicit stack.
#include "analysis/ir/traverse.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace scanjit::ir {
namespace {

// Visits each node after its operands. A node that `enter` turns down is skipped with all below
// it, and `enter` must turn down a node that it has seen before.
template <class Enter, class Visit>
void walk(std::span<const Expr> roots, Enter enter, Visit visit) {
  std::vector<std::pair<Expr, std::size_t>> stack;
  for (const Expr root : roots) {
    if (enter(root)) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      auto& [node, next] = stack.back();
      if (next == node->operands.size()) {
        visit(node);
        stack.pop_back();
      } else if (const Expr operand = node[next++]; enter(operand)) {
        stack.emplace_back(operand, 0);
      }
    }
  }
}

template <class Wanted>
Tuple collect(std::span<const Expr> roots, Wanted wanted) {
  Tuple order;
  std::unordered_set<Expr> seen;
  walk(
      roots, [&](Expr node) { return wanted(node) && seen.insert(node).second; },
      [&](Expr node) { order.push_back(node); });
  return order;
}

}  // namespace

Tuple post_order(std::span<const Expr> roots) {
  return collect(roots, [](Expr) { return true; });
}

Tuple post_order(std::span<const Expr> roots, const StateSet& variables) {
  return collect(roots, [&](Expr node) { return (node->reads & variables).any(); });
}

Tuple post_order(std::span<const Expr> roots, const std::function<bool(Expr)>& is_done) {
  return collect(roots, std::not_fn(is_done));
}

std::vector<int> variables_read(std::span<const Expr> roots, Role role) {
  std::vector<int> indices;
  for (const Expr node : post_order(roots)) {
    if (node->is(role)) indices.push_back(node->variable.index);
  }
  std::ranges::sort(indices);
  return indices;
}

Tuple substitute(std::span<const Expr> roots, const std::function<Expr(Expr)>& replacement) {
  std::unordered_map<Expr, Expr> rewritten;
  const auto rewrite_all = [&](std::span<const Expr> nodes) {
    Tuple result;
    for (const Expr node : nodes) result.push_back(rewritten.at(node));
    return result;
  };
  walk(
      roots,
      [&](Expr node) {
        return !rewritten.contains(node) && !(rewritten[node] = replacement(node));
      },
      [&](Expr node) {
        Tuple operands = rewrite_all(node->operands);
        rewritten[node] = operands == node->operands
                              ? node
                              : node->graph->make(node->op, node->type, std::move(operands));
      });
  return rewrite_all(roots);
}

Tuple substitute(std::span<const Expr> roots, Role role, std::span<const Expr> values) {
  return substitute(
      roots, [&](Expr node) { return node->is(role) ? values[node->variable.index] : Expr(); });
}

}  // namespace scanjit::ir
