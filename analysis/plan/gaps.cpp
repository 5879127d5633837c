// Skipping adds no dependency between the variables that were written, so their stages stay.
#include "analysis/plan/gaps.hpp"

#include <algorithm>
#include <utility>

#include "analysis/algebra/gaps.hpp"
#include "analysis/families/families.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/plan/order.hpp"

namespace scanjit::analysis {
namespace {

Monoid skipping(Monoid monoid, const Operator& op, const std::vector<int>& variables) {
  const Gaps& gaps = op.gaps.value();
  LateStart start;
  if (const auto& first = gaps.written->first) {
    for (const int variable : variables) start.state.push_back((*first)[variable]);
    start.due = ~op.graph->variable(ir::Role::State, gaps.seen.value(), ir::Type::Bool);
  }
  return with_gaps(std::move(monoid), Component(op, variables).state(),
                   op.graph->variable(ir::Role::Column, gaps.present, ir::Type::Bool), start);
}

}  // namespace

Match match_as_written(const Operator& op, const std::vector<int>& variables) {
  const Operator& written = *op.gaps.value().written;
  if (variables.back() >= std::ssize(written.state)) return Decline{};
  Match match = match_family(Component(written, variables));
  if (auto* monoid = std::get_if<Monoid>(&match))
    return skipping(std::move(*monoid), op, variables);
  return match;
}

void use_declared_monoid(Plan& plan) {
  const Gaps& gaps = plan.op.gaps.value();
  Stage whole = declared_plan(*gaps.written).stages.front();
  whole.method = skipping(std::get<Monoid>(whole.method), plan.op, whole.variables);
  std::erase_if(plan.stages, [&](const Stage& stage) {
    return stage.variables.front() < std::ssize(whole.variables);
  });
  // Of the others, it reads only that one.
  const auto seen = std::ranges::find_if(
      plan.stages, [&](const Stage& stage) { return stage.variables.front() == gaps.seen; });
  const bool has_seen = seen != plan.stages.end();
  if (has_seen) std::rotate(plan.stages.begin(), seen, seen + 1);
  plan.stages.insert(plan.stages.begin() + (has_seen ? 1 : 0), std::move(whole));
  assign_levels(plan);
}

}  // namespace scanjit::analysis
