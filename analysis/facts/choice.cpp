// An expression that only compares and selects two values sees nothing but how they are ordered.
// So evaluating it on one pair for each possible order is a proof of what it does.
#include "analysis/facts/choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// No spelling of a choice has more operations, and the bound keeps a long chain of them linear.
constexpr std::size_t kMaxNodes = 24;

bool orders(Op op) { return op == Op::Lt || op == Op::Le || op == Op::Fmin || op == Op::Fmax; }

bool only_looks_at_order(Expr node) {
  const bool logic =
      node->op == Op::Not || node->op == Op::And || node->op == Op::Or || node->op == Op::Xor;
  return orders(node->op) || node->op == Op::Eq || node->op == Op::Select ||
         (logic && node->type == Type::Bool);
}

// The nodes nearest to `root`, nearest first, without looking below `leaves`.
Tuple nearest(Expr root, const Tuple& leaves) {
  Tuple nodes = {root};
  for (std::size_t i = 0; i < nodes.size() && nodes.size() <= kMaxNodes; ++i) {
    for (const Expr operand : nodes[i]->operands) {
      if (std::ranges::count(leaves, operand) + std::ranges::count(nodes, operand) == 0) {
        nodes.push_back(operand);
      }
    }
  }
  return nodes;
}

std::optional<Preference> preference_of(const Choice& choice) {
  Graph& graph = *choice.result->graph;
  const Type type = choice.result->type;
  const auto outcome = [&](double held, double offered) {
    return choice.between(graph.constant(type, held), graph.constant(type, offered))
        ->value.as<double>();
  };
  if (outcome(0, 1) != outcome(1, 0)) return std::nullopt;
  Preference preference{.larger = outcome(0, 1) == 1};
  if (is_float(type)) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    preference.takes_nan = std::isnan(outcome(1, kNan));
    preference.leaves_nan = !std::isnan(outcome(kNan, 1));
    preference.takes_negative_zero = std::signbit(outcome(0.0, -0.0));
    preference.takes_positive_zero = !std::signbit(outcome(-0.0, 0.0));
  }
  return preference;
}

}  // namespace

Expr Choice::between(Expr other_held, Expr other_offered) const {
  return substitute(Tuple{result},
                    [&](Expr node) {
                      return node == held ? other_held : node == offered ? other_offered : Expr();
                    })
      .front();
}

std::optional<Choice> as_choice(const Component& component, Expr node) {
  if (node->type == Type::Bool) return std::nullopt;
  const Tuple around = nearest(node, {});
  const auto comparison = std::ranges::find_if(around, [&](Expr each) {
    return orders(each->op) && component.is_dependent(each) && each[0]->type == node->type;
  });
  if (comparison == around.end()) return std::nullopt;

  Choice choice{.result = node, .held = (*comparison)[0], .offered = (*comparison)[1]};
  if (!component.is_dependent(choice.held)) std::swap(choice.held, choice.offered);
  const Tuple inside = nearest(node, {choice.held, choice.offered});
  if (inside.size() > kMaxNodes || !std::ranges::all_of(inside, only_looks_at_order)) {
    return std::nullopt;
  }
  const std::optional<Preference> preference = preference_of(choice);
  if (!preference) return std::nullopt;
  choice.preference = *preference;
  return choice;
}

}  // namespace scanjit::analysis
