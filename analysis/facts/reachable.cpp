// A breadth-first search, which tries every byte where it can and splits into cases otherwise.
#include "analysis/facts/reachable.hpp"

#include <algorithm>

#include "analysis/facts/cases.hpp"
#include "analysis/facts/probe.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Each bounds the search at some tens of milliseconds.
constexpr std::size_t kSplitBudget = 60'000;
constexpr std::size_t kMaxTabulatedNodes = 400;

// The component's part of a whole state.
Tuple part_of(const Component& component, const Tuple& state) {
  Tuple part;
  for (const Expr variable : component.state()) part.push_back(state[variable->variable.index]);
  return part;
}

// Closes the set of values that `start` can have.
std::vector<Values> search(const Component& component, const Tuple& start, std::size_t limit) {
  std::vector<Values> states;
  const auto reach = [&](const Values& state) {
    if (std::ranges::find(states, state) == states.end()) states.push_back(state);
    return states.size() <= limit;
  };
  const Expr any = component.graph().constant(Value{});
  CaseSplitter cases([&](const Values& state) { return reach(state) ? any : Expr(); },
                     kSplitBudget);
  if (!cases.split(start)) return {};

  const Expr byte = only_byte(component);
  for (std::size_t i = 0; i < states.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Tuple next = step_from(component, states[i]);
    const bool bounded = byte ? std::ranges::all_of(tabulate(component.op(), next, byte), reach)
                              : static_cast<bool>(cases.split(next));
    if (!bounded) return {};
  }
  return states;
}

}  // namespace

std::vector<Values> reachable_states(const Component& component, std::size_t limit) {
  const Operator& op = component.op();
  const Tuple start = part_of(component, op.first.value_or(op.init));
  std::vector<Values> states = search(component, start, limit);
  // The start may be any value, and still the first step may leave only a few.
  if (states.empty() && !std::ranges::all_of(start, &Node::is_constant, &Expr::operator->)) {
    states = search(component, component.step(), limit);
  }
  std::ranges::sort(states, [](const Values& a, const Values& b) {
    return std::ranges::lexicographical_compare(a, b, {}, &Value::bits, &Value::bits);
  });
  return states;
}

Tuple step_from(const Component& component, const Values& state) {
  Tuple constants;
  for (const Value value : state) constants.push_back(component.graph().constant(value));
  return step_from(component, constants);
}

Expr only_byte(const Component& component) {
  Tuple inputs = post_order(component.step());
  if (inputs.size() > kMaxTabulatedNodes) return {};
  std::erase_if(
      inputs, [&](Expr node) { return node->op != Op::Variable || component.is_dependent(node); });
  return inputs.size() == 1 && bits_of(inputs.front()->type) == 8 ? inputs.front() : Expr();
}

std::vector<Values> tabulate(const Operator& op, const Tuple& roots, Expr byte) {
  const Interpreter function(roots);
  Probe probe(op);
  std::vector<Values> table;
  for (int bits = 0; bits < 256; ++bits) {
    probe.set(byte, bits);
    table.push_back(probe(function));
  }
  return table;
}

}  // namespace scanjit::analysis
