// Neither changes a bit of any result.
#include "analysis/transforms/registers.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Putting an array in memory costs about as much as reading it this many times by selects.
constexpr int kMostReads = 8;
constexpr std::size_t kLongestArray = 64;

// Each bit of the clamped index halves the elements.
Expr picked(Tuple elements, Expr index) {
  const Type wide = size_of(index->type) < 4 ? Type::I32 : index->type;
  index = cast(wide, index);
  const Expr last = constant_like(index, elements.size() - 1);
  const Expr zero = constant_like(index, 0);
  const Expr place =
      cast(Type::U32, select(lt(index, zero), zero, select(lt(last, index), last, index)));
  for (unsigned bit = 1; elements.size() > 1; bit *= 2) {
    const Expr is_even = eq(place & constant_like(place, bit), constant_like(place, 0));
    Tuple halved;
    for (std::size_t i = 0; i < elements.size(); i += 2)
      halved.push_back(
          select(is_even, elements[i], elements[std::min(i + 1, elements.size() - 1)]));
    elements = std::move(halved);
  }
  return elements.front();
}

void select_in(Tuple& function) {
  std::unordered_map<Expr, int> reads;
  for (const Expr node : post_order(function)) {
    if (node->op == Op::Index) ++reads[node[0]];
  }
  function = rewrite(function, [&](Expr node, Tuple operands) {
    const bool picks =
        node->op == Op::Index && reads[node[0]] <= kMostReads &&
        node[0]->operands.size() <= kLongestArray &&
        !std::ranges::all_of(node[0]->operands, &Node::is_constant, &Expr::operator->);
    return picks ? picked(operands[0]->operands, operands[1]) : rebuild(node, std::move(operands));
  });
}

}  // namespace

void take_shortcuts(Bound& bound) {
  if (bound.signature.has_initial_state()) return;
  for (const Stage& stage : bound.plan.stages) {
    const Monoid* monoid = stage.monoid();
    for (std::size_t i = 0; monoid != nullptr && i < monoid->shortcut.size(); ++i)
      bound.plan.op.step[stage.variables[i]] = monoid->shortcut[i];
  }
}

void select_elements(Bound& bound) {
  Plan& plan = bound.plan;
  for (Tuple* function : {&plan.op.step, &plan.seam.track, &bound.start, &bound.emit})
    select_in(*function);
  if (auto& adjoint = bound.adjoint) {
    select_in(adjoint->step);
    if (adjoint->map) select_in(adjoint->map->extend);
  }
  for (Stage& stage : plan.stages) {
    if (auto* monoid = std::get_if<Monoid>(&stage.method)) {
      select_in(monoid->encode);
      select_in(monoid->extend);
    }
  }
}

}  // namespace scanjit::analysis
