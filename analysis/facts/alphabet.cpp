// Tries every value where the inputs follow from one small integer, and else splits into cases.
#include "analysis/facts/alphabet.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <unordered_map>
#include <unordered_set>

#include "analysis/facts/cases.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxLetters = 256;
constexpr std::size_t kMaxNodes = 1'000;
constexpr std::size_t kTreeBudget = 8'000;
// A few selects cost less than a load.
constexpr std::size_t kSmallTree = 16;
constexpr std::size_t kSmallTreeBudget = 500;

Tuple inputs_of(const Component& component) {
  Tuple inputs;
  std::unordered_set<Expr> seen;
  const auto add = [&](Expr node) {
    if (!node->is_constant() && !component.is_dependent(node) && seen.insert(node).second)
      inputs.push_back(node);
  };
  for (const Expr node : component.dependents()) {
    for (const Expr operand : node->operands)
      std::ranges::for_each(operand->op == Op::Array ? operand->operands : Tuple{operand}, add);
  }
  std::ranges::for_each(component.step(), add);
  return inputs;
}

// An integer that decides the inputs and has few values: the one variable, or else the one input.
Expr source_of(const Tuple& inputs, Tuple nodes, Ranges& ranges) {
  std::erase_if(nodes, [](Expr node) { return node->op != Op::Variable; });
  for (const Tuple& sources : {nodes, inputs}) {
    if (sources.size() != 1 || !is_integer(sources[0]->type)) continue;
    const Interval range = ranges.of(sources[0]);
    const bool is_byte = bits_of(sources[0]->type) == 8;
    if (is_byte || (range.low >= 0 && range.high < kMaxLetters)) return sources[0];
  }
  return {};
}

}  // namespace

std::optional<Alphabet> alphabet_of(const Component& component) {
  Graph& graph = component.graph();
  Alphabet alphabet{.inputs = inputs_of(component)};
  auto& [inputs, letters, letter] = alphabet;
  const Tuple nodes = post_order(inputs);
  if (nodes.size() > kMaxNodes) return std::nullopt;
  const auto add = [&](const Values& values) {
    const std::size_t number = std::ranges::find(letters, values) - letters.begin();
    if (number == letters.size()) letters.push_back(values);
    return number < kMaxLetters ? graph.constant(Type::U32, number) : Expr();
  };

  Ranges ranges;
  const Expr source = source_of(inputs, nodes, ranges);
  if (!source) {
    letter = CaseSplitter(add, kTreeBudget).split(inputs);
    return letter ? std::optional(alphabet) : std::nullopt;
  }

  const Expr index = bits_of(source->type) == 8 ? cast(Type::U8, source) : source;
  const Expr tried = graph.variable(Role::Map, 0, source->type);
  const Interpreter evaluate(
      substitute(inputs, [&](Expr node) { return node == source ? tried : Expr(); }));
  Tuple table;
  for (int value = 0; value <= ranges.of(index).high; ++value)
    table.push_back(add(evaluate({{Role::Map, Values{Value::of(value).to(source->type)}}})));

  // A tree also has leaves that no row reaches, where any letter will do.
  const auto find = [&](const Values& values) {
    return add(std::ranges::count(letters, values) > 0 ? values : letters.front());
  };
  letter = CaseSplitter(find, kSmallTreeBudget).split(inputs);
  if (!letter || post_order(Tuple{letter}).size() > kSmallTree) letter = lookup(table, index);
  return alphabet;
}

Expr relabelled(Expr choice, const std::function<Expr(std::size_t)>& label) {
  std::unordered_map<Expr, Expr> done;
  // NOLINTNEXTLINE(misc-no-recursion): a splitter's budget bounds the depth of its trees.
  const auto visit = [&](const auto& self, Expr node) -> Expr {
    if (node->is_constant()) return label(node->value.bits);
    if (const auto known = done.find(node); known != done.end()) return known->second;
    const bool selects = node->op == Op::Select;
    Tuple picks = selects ? Tuple{node[1], node[2]} : node[0]->operands;
    for (Expr& pick : picks) pick = self(self, pick);
    return done[node] = selects ? select(node[0], picks[0], picks[1]) : lookup(picks, node[1]);
  };
  return visit(visit, choice);
}

}  // namespace scanjit::analysis
