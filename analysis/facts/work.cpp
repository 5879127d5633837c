// Sorts the IR's operations into units.
#include "analysis/facts/work.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// None for what takes no instruction.
std::optional<Unit> unit_of(Expr node, bool by_uniform) {
  if (node->operands.empty()) return std::nullopt;
  const bool floating = is_float(node[0]->type);
  switch (node->op) {
    case Op::Array:
    case Op::Bitcast: return std::nullopt;
    case Op::Cast:
      return floating || is_float(node->type) ? std::optional(Unit::Convert) : std::nullopt;
    case Op::Select: return Unit::Select;
    case Op::Index: return Unit::Lookup;
    case Op::Mul: return floating ? Unit::Arithmetic : Unit::Multiply;
    case Op::Div:
    case Op::Rem:
      if (floating) return by_uniform ? Unit::DivideUniform : Unit::Divide;
      if (node[1]->is_constant()) return Unit::DivideConstant;
      return by_uniform ? Unit::DivideParameter : Unit::DivideInteger;
    case Op::Sqrt: return Unit::Divide;
    case Op::Gcd:
    case Op::MulMod: return Unit::DivideInteger;
    case Op::Gf2Power:
    case Op::Fmod:
    case Op::Remainder:
    case Op::Ldexp: return Unit::Call;
    default:
      return is_transcendental(node->op) ? Unit::Call : floating ? Unit::Arithmetic : Unit::Logic;
  }
}

bool is_wide(Expr node) {
  const bool reads_wide = node->op != Op::Index && size_of(node[0]->type) == 8;
  return reads_wide || size_of(node->type) == 8;
}

}  // namespace

std::unordered_set<Expr> uniform_nodes(std::span<const Expr> roots,
                                       const std::function<bool(Expr)>& is_fixed) {
  std::unordered_set<Expr> found;
  const auto is_found = [&](Expr operand) { return found.contains(operand); };
  for (const Expr node : post_order(roots)) {
    if (node->op == Op::Variable ? node->is(Role::Parameter) || (is_fixed && is_fixed(node))
                                 : std::ranges::all_of(node->operands, is_found)) {
      found.insert(node);
    }
  }
  return found;
}

bool is_uniform(Expr node) { return uniform_nodes(Tuple{node}).contains(node); }

std::optional<Unit> unit_of(Expr node) {
  if (node->op != Op::Div && node->op != Op::Rem) return unit_of(node, false);
  return unit_of(node, is_uniform(node[1]));
}

Work::Work(std::span<const Expr> roots) {
  const std::unordered_set<Expr> uniform = uniform_nodes(roots);
  const auto add = [&](Unit unit, Expr node, std::size_t count) {
    ByWidth& counts = counts_[static_cast<std::size_t>(unit)];
    (is_wide(node) ? counts.wide : counts.narrow) += static_cast<double>(count);
  };
  for (const Expr node : post_order(roots)) {
    if (uniform.contains(node) || node->operands.empty()) continue;
    if (node->op == Op::Array) add(Unit::Element, node, node->operands.size());
    if (const auto unit = unit_of(node, uniform.contains(node->operands.back())))
      add(*unit, node, 1);
  }
}

double Work::at(const Prices& prices) const {
  double total = 0;
  for (std::size_t unit = 0; unit < kUnits; ++unit)
    total += counts_[unit].narrow * prices[unit].narrow + counts_[unit].wide * prices[unit].wide;
  return total;
}

double longest_chain(const Component& component, const Prices& latencies) {
  std::unordered_map<Expr, double> ready;
  double longest = 0;
  for (const Expr node : component.dependents()) {
    double at = 0;
    for (const Expr operand : node->operands) {
      if (component.is_dependent(operand)) at = std::max(at, ready[operand]);
    }
    if (const auto unit = unit_of(node)) {
      const ByWidth& latency = latencies[static_cast<std::size_t>(*unit)];
      at += is_wide(node) ? latency.wide : latency.narrow;
    }
    longest = std::max(longest, ready[node] = at);
  }
  return longest;
}

}  // namespace scanjit::analysis
