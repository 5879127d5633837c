// Makes each usual change to the step, and asks the families again.
#include "analysis/plan/nearest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "analysis/facts/rewrite.hpp"
#include "analysis/families/families.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxNodes = 200;
constexpr std::size_t kMaxSingleChanges = 4;

struct Change {
  Expr node;
  std::string advice;
};

// Empty if no change suits the node.
std::string advice_for(const Component& component, Expr node) {
  if (is_comparison(node->op) && !component.op().columns.empty())
    return "if this test did not depend on the old value";
  if (node->op == Op::Xor && node->type != Type::Bool) return "with `+` in place of this `^`";
  const bool truncates = (node->op == Op::Div || node->op == Op::Shr) && is_integer(node->type);
  if (truncates && !component.is_dependent(node[1]))
    return "as a `float` or a `double`, which this would not truncate";
  if (is_function(node->op) && node->operands.size() == 1 && node->type == node[0]->type)
    return fmt::format("with `{}` moved from here to `emit`", function_of(node->op).name);
  return "";
}

// A step of the same form as the advice leads to.
Expr changed(const Operator& op, Expr node, const Tuple& operands) {
  if (node->op == Op::Xor) return operands[0] + operands[1];
  if (!is_comparison(node->op)) return operands[0];
  const Expr column = op.graph->variable(Role::Column, 0, op.columns[0].type);
  return lt(cast(Type::F64, column), op.graph->constant(Type::F64, 0.5 + node->id));
}

bool gives_monoid(const Component& component, std::span<const Change> changes) {
  const Tuple step = rewrite(component, [&](Expr node, Tuple operands) {
    return std::ranges::count(changes, node, &Change::node) > 0
               ? changed(component.op(), node, operands)
               : rebuild(node, std::move(operands));
  });
  return std::holds_alternative<Monoid>(match_family(component.with_step(step)));
}

}  // namespace

std::optional<Diagnostic> suggest_nearest(const Plan& plan) {
  const auto stage = std::ranges::find_if(
      plan.stages, [](const Stage& each) { return std::holds_alternative<Decline>(each.method); });
  if (stage == plan.stages.end() || plan.op.is_large()) return std::nullopt;
  const Component component(plan.op, stage->variables);
  if (component.dependents().size() > kMaxNodes) return std::nullopt;
  std::vector<Change> changes;
  for (const Expr node : component.dependents()) {
    if (std::string advice = advice_for(component, node); !advice.empty())
      changes.push_back({node, std::move(advice)});
  }
  const auto note = [&](const Change& change, std::string_view others) {
    return Diagnostic{Severity::Note, "nearest-monoid",
                      fmt::format("{} would have a monoid {}{}; that is another recurrence",
                                  component.names(), change.advice, others),
                      plan.op.source->locate(change.node->span)};
  };
  for (std::size_t i = 0; i < std::min(changes.size(), kMaxSingleChanges); ++i) {
    if (gives_monoid(component, {&changes[i], 1})) return note(changes[i], "");
  }
  const auto is_like_first = [&](const Change& each) { return each.advice == changes[0].advice; };
  if (changes.size() > 1 && std::ranges::all_of(changes, is_like_first) &&
      gives_monoid(component, changes)) {
    return note(changes[0], ", and likewise for the others of its kind");
  }
  return std::nullopt;
}

}  // namespace scanjit::analysis
