// Assumes each value of one small expression in turn, and lets constant folding do the rest.
#include "analysis/facts/cases.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <unordered_set>

#include "analysis/facts/range.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxCases = 32;

// The values that `node` can take, or none if they are many.
Tuple few_values(Expr node, Ranges& ranges) {
  Tuple values;
  if (node->is_constant() || node->op == Op::Array || is_float(node->type)) return values;
  if (node->op == Op::Index &&
      std::ranges::all_of(node[0]->operands, &Node::is_constant, &Expr::operator->)) {
    const Interval index = ranges.of(node[1]);
    const auto place = [&](long double at) {
      return static_cast<std::size_t>(std::clamp<long double>(at, 0, node[0]->operands.size() - 1));
    };
    for (std::size_t at = place(index.low), last = place(index.high); at <= last; ++at) {
      if (std::ranges::count(values, node[0][at]) == 0) values.push_back(node[0][at]);
      if (values.size() > kMaxCases) return {};
    }
    return values;
  }
  const Interval range = node->type == Type::Bool ? Interval::of(Type::Bool) : ranges.of(node);
  if (range.high - range.low >= kMaxCases) return values;
  for (int i = 0; range.low + i <= range.high; ++i) {
    const long double value = range.low + i;
    values.push_back(value < 0 ? constant_like(node, static_cast<std::int64_t>(value))
                               : constant_like(node, static_cast<std::uint64_t>(value)));
  }
  return values;
}

// Operands come first, so a value is settled before the tests that look at it. The tests within a
// minimum or a maximum come last: once they are settled, nothing shows how few values it has.
Tuple in_order_of_splitting(const Tuple& roots) {
  Tuple nodes = post_order(roots);
  std::unordered_set<Expr> bounding;
  for (const Expr node : nodes) {
    if (node->op == Op::Select && is_integer(node->type) &&
        std::ranges::is_permutation(node[0]->operands, Tuple{node[1], node[2]})) {
      bounding.insert(node[0]);
    }
  }
  const auto is_bounding = [&](Expr node) { return bounding.contains(node); };
  Tuple last;
  std::ranges::copy_if(nodes, std::back_inserter(last), is_bounding);
  std::erase_if(nodes, is_bounding);
  nodes.insert(nodes.end(), last.begin(), last.end());
  return nodes;
}

// `roots` on the rows where `known` is `value`.
Tuple assuming(const Tuple& roots, Expr known, Expr value) {
  if (known->op == Op::Eq && value->value.get<bool>() && !is_float(known[0]->type)) {
    const std::size_t side = known[0]->is_constant() ? 0 : 1;
    if (known[side]->is_constant()) {
      value = known[side];
      known = known[1 - side];
    }
  }
  return substitute(roots, [&](Expr node) { return node == known ? value : Expr(); });
}

}  // namespace

// Each level spends a budget's worth of the nodes below it, which keeps the recursion shallow.
// NOLINTBEGIN(misc-no-recursion)
Expr CaseSplitter::split(const Tuple& roots) {
  std::vector<int> key;
  for (const Expr root : roots) key.push_back(root->id);
  const auto [entry, is_new] = done_.try_emplace(std::move(key));
  if (is_new) entry->second = decide(roots);
  return entry->second;
}

Expr CaseSplitter::decide(const Tuple& roots) {
  if (std::ranges::all_of(roots, &Node::is_constant, &Expr::operator->)) {
    Values values;
    for (const Expr root : roots) values.push_back(root->value);
    return leaf_(values);
  }
  const Tuple nodes = in_order_of_splitting(roots);
  Ranges ranges;
  for (const Expr node : nodes) {
    Expr tree;
    for (const Expr value : few_values(node, ranges)) {
      if (budget_ < nodes.size()) return {};
      budget_ -= nodes.size();
      const Expr branch = split(assuming(roots, node, value));
      if (!branch) return {};
      tree =
          tree ? select(node->type == Type::Bool ? node : eq(node, value), branch, tree) : branch;
    }
    if (tree) return tree;
  }
  return {};
}
// NOLINTEND(misc-no-recursion)

}  // namespace scanjit::analysis
