// Tries the step's own constants and parameters on a few arbitrary rows. A point that is found by
// mistake only makes the seam check stricter.
#include "analysis/plan/absorbing.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/continuity.hpp"
#include "analysis/facts/probe.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxCandidates = 12;
constexpr int kTrials = 6;

// The values of some expressions, and of all that they are made of, on an arbitrary row.
class Trial {
 public:
  Trial(const Operator& op, const Tuple& roots) : nodes_(post_order(roots)), probe_(op) {}

  void draw(int trial) {
    for (int count = 0; const Expr node : nodes_) {
      if (node->op != Op::Variable) continue;
      const int drawn = (5 * ++count + 3 * trial) % 7;
      const bool negative = trial % 3 == 2 && node->is(Role::Column);
      const double real = (drawn + 1.3 + 0.01 * count) / (negative ? -9 : 9);
      probe_.set(node, is_float(node->type)       ? real
                       : node->type == Type::Bool ? (drawn + trial) % 2
                                                  : drawn + trial % 2);
    }
  }

  // With `variable` at `factor` times `point`.
  std::unordered_map<Expr, double> at(Expr variable, Expr point, double factor) {
    probe_.set(variable, factor * probe_(Interpreter(Tuple{point})).front().as<double>());
    const Values values = probe_(function_);
    std::unordered_map<Expr, double> found;
    for (std::size_t i = 0; i < nodes_.size(); ++i) found[nodes_[i]] = values[i].as<double>();
    return found;
  }

  [[nodiscard]] const Tuple& nodes() const { return nodes_; }

 private:
  Tuple nodes_;
  Interpreter function_{nodes_};
  Probe probe_;
};

Tuple candidates(const Component& component) {
  const Type type = component.state().front()->type;
  Tuple found;
  const auto add = [&](Expr value) {
    value = cast(type, value);
    if (value->is_constant() && !std::isnormal(value->value.as<double>())) return;
    if (found.size() < kMaxCandidates && std::ranges::count(found, value) == 0)
      found.insert(found.end(), {value, -value});
  };
  add(component.graph().constant(type, 1));
  for (const Expr node : component.dependents()) {
    for (const Expr operand : node->operands) {
      if (is_float(operand->type) && operand->op != Op::Array &&
          is_fixed(component, operand, false))
        add(operand);
    }
  }
  // A relativistic sum has only the square of its limit, as a divisor or a factor.
  for (const Expr node : post_order(component.step())) {
    if (node->op == Op::Mul && node[0] == node[1] && is_fixed(component, node, false) &&
        is_float(node->type)) {
      add(node[0]);
    }
  }
  return found;
}

// A reset may leave the point. A bound is reached exactly, so it is not one.
bool absorbs(const Component& rest, Expr point) {
  const Expr step = rest.step().front();
  Trial trial(rest.op(), {step});
  bool approaches = false;
  for (int i = 0; i < kTrials; ++i) {
    trial.draw(i);
    auto there = trial.at(rest.state().front(), point, 1);
    const double value = there[rest.state().front()];
    const auto stays = [&](double next) { return std::abs(next - value) < 1e-5 * std::abs(value); };
    if (!stays(there[step])) return false;
    approaches |= !stays(trial.at(rest.state().front(), point, 0.99)[step]);
  }
  return approaches;
}

bool is_magnified(const Component& component, Expr point) {
  const Operator& op = component.op();
  const Expr variable = component.state().front();
  Tuple roots = op.emit;
  if (op.keep) roots.push_back(op.keep);
  for (int i = 0; i < std::ssize(op.step); ++i) {
    if (i != variable->variable.index) roots.push_back(op.step[i]);
  }
  // The new value, and a copy of either, is as near the point as the old one.
  const auto is_own = [&](Expr node) {
    return node == variable || node == component.step().front();
  };
  roots = substitute(roots, [&](Expr node) {
    const bool copies = node->is(Role::State) && is_own(op.step[node->variable.index]);
    return copies || is_own(node) ? variable : Expr();
  });
  std::erase_if(roots, [&](Expr root) { return !component.is_dependent(root); });
  roots.push_back(point);

  Trial trial(op, roots);
  trial.draw(0);
  auto there = trial.at(variable, point, 1);
  auto below = trial.at(variable, point, 0.99);
  auto above = trial.at(variable, point, 1.01);
  const auto turns = [&](Expr node) {
    return below[node] != there[node] || above[node] != there[node];
  };
  const auto ties = [&](Expr test) {
    return is_comparison(test->op) && there[test[0]] == there[test[1]] && turns(test);
  };
  return std::ranges::any_of(roots, ties) || std::ranges::any_of(trial.nodes(), [&](Expr node) {
           if (!std::isfinite(there[node]))
             return std::isfinite(below[node]) || std::isfinite(above[node]);
           if (node->op == Op::Select) return ties(node[0]) && !results_meet(node, node[0]);
           return std::ranges::any_of(node->operands, ties);
         });
}

}  // namespace

std::vector<Absorbing> absorbing_points(const Operator& op, const Stage& stage) {
  const Component component(op, stage.variables);
  if (component.size() > 1) return {};
  const Component rest = split_reset(component).rest;
  std::vector<Absorbing> points;
  for (const Expr point : candidates(rest)) {
    if (absorbs(rest, point)) points.push_back({point, is_magnified(component, point)});
  }
  return points;
}

}  // namespace scanjit::analysis
