// The limits that the front end has waived are applied here, to the step as the loop runs it.
#include "analysis/plan/large.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/facts/stores.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

[[noreturn]] void refuse(const Operator& op, std::string message) {
  throw Refusal(
      {{.code = "too-large", .message = std::move(message), .location = op.source->locate({})}});
}

}  // namespace

void check_large(const Operator& op) {
  if (op.declared)
    refuse(op, fmt::format("a state with a declared monoid may have {} scalars", kMaxScalars));
  const InPlaceStep step = step_in_place(op, op.step);
  const auto scalars = step.scalars.size() - std::ranges::count(step.scalars, ir::Expr());
  if (scalars > kMaxScalars) {
    refuse(op,
           fmt::format("the state has {} scalars that are not in an array of which a row stores "
                       "only some elements; it may have {}. A longer shift register has to hold "
                       "values of the rows, be read in a few places, and run forwards over packed "
                       "rows with no state given or returned. Otherwise write it as a ring with a "
                       "cursor",
                       scalars, kMaxScalars));
  }
  ir::Tuple roots = step.roots();
  for (const ir::Tuple& more : {op.init, op.first.value_or(op.init), op.emit})
    roots.insert(roots.end(), more.begin(), more.end());
  if (op.keep) roots.push_back(op.keep);
  const auto is_operation = [](ir::Expr node) { return !node->operands.empty(); };
  if (std::cmp_greater(std::ranges::count_if(post_order(roots), is_operation), kMaxOperations))
    refuse(op, fmt::format("the operator unrolls to more than {} operations", kMaxOperations));
}

Plan large_plan(Operator op) {
  std::vector<int> variables(op.state.size());
  std::iota(variables.begin(), variables.end(), 0);
  Decline decline{fmt::format("the state has {} scalars, and one of more than {} runs as the loop",
                              variables.size(), kMaxScalars)};
  return {
      .op = std::move(op), .stages = {{std::move(variables), std::move(decline), 0}}, .levels = 1};
}

}  // namespace scanjit::analysis
