// Tininess passes through products and sums, ends where something of ordinary size is added, and is
// magnified by quotients, logarithms and decisions.
#include "analysis/plan/tiny_values.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analysis/facts/continuity.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/nearby.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// A constant factor above this brings a value from under the floor of a seam into view.
constexpr double kHugeFactor = 0x1p40;

struct Size {
  StateSet sources{};     // It is tiny if these are. For a Bool: it turns on their being so.
  bool ordinary = false;  // It is of ordinary size, or else it has cancelled.
};

constexpr Size kOrdinary{.ordinary = true};

class Follower {
 public:
  explicit Follower(const Operator& op) : op_(&op), of_state_(op.state.size()) {}

  // What a stage does with its own variables is within its monoid.
  StateSet add(const Stage& stage) {
    StateSet own;
    StateSet sources;
    for (const int variable : stage.variables) own.set(variable);
    for (const int variable : stage.variables) {
      const Size size = result(op_->step[variable]);
      of_state_[variable].ordinary = size.ordinary;
      sources |= size.sources;
      if (stage.rounds() && !size.ordinary) sources.set(variable);
    }
    std::erase_if(known_, [&](const auto& entry) { return (entry.first->reads & own).any(); });
    for (const int variable : stage.variables) {
      if (!of_state_[variable].ordinary) of_state_[variable].sources = sources;
    }
    for (const int variable : stage.variables) {
      const Expr step = op_->step[variable];
      if ((step->reads & own).any()) known_[step] = of_state_[variable];
    }
    return sources;
  }

  Size result(Expr root) {
    for (const Expr node :
         post_order(Tuple{root}, [&](Expr each) { return known_.contains(each); }))
      known_[node] = derive(node);
    return is_float(root->type) ? known_.at(root) : magnify(known_.at(root));
  }

  [[nodiscard]] const StateSet& magnified() const { return magnified_; }

 private:
  Size magnify(const Size& size) {
    magnified_ |= size.sources;
    return {};
  }

  // Of an expression in constants and parameters, at their defaults.
  [[nodiscard]] std::optional<double> usual_value(Expr node) const {
    if (node->reads.any()) return std::nullopt;
    const auto value = evaluate_nearby(node, [&](Expr each) -> std::optional<Value> {
      if (!each->is(Role::Parameter)) return std::nullopt;
      const Value typical = Value::of(is_float(each->type) ? 0.375 : 3.0).to(each->type);
      return op_->parameters[each->variable.index].default_value.value_or(typical);
    });
    return value ? std::optional(value->as<double>()) : std::nullopt;
  }

  [[nodiscard]] Size all_of(std::span<const Expr> nodes) const {
    Size size = kOrdinary;
    for (const Expr node : nodes)
      size = {size.sources | known_.at(node).sources, size.ordinary && known_.at(node).ordinary};
    return size;
  }

  static Size sum(const Size& a, const Size& b) {
    return a.ordinary || b.ordinary ? kOrdinary : Size{a.sources | b.sources};
  }

  [[nodiscard]] Size extreme(bool larger, Expr a, Expr b) const {
    const auto excludes_zero = [&](Expr bound) {
      return usual_value(bound).value_or(0) * (larger ? 1 : -1) > 0;
    };
    return excludes_zero(a) || excludes_zero(b) ? kOrdinary : all_of(Tuple{a, b});
  }

  Size of_select(Expr node) {
    const Expr test = node[0];
    if (known_.at(test).sources.any() && !results_meet(node, test)) magnify(known_.at(test));
    if (test->op == Op::Lt || test->op == Op::Le) {
      if (test[0] == node[2] && test[1] == node[1]) return extreme(true, node[1], node[2]);
      if (test[0] == node[1] && test[1] == node[2]) return extreme(false, node[1], node[2]);
    }
    return all_of(std::span(node->operands).last(2));
  }

  Size of_product(Expr a, Expr b) {
    const Size both = all_of(Tuple{a, b});
    const auto is_huge = [&](Expr factor) {
      return std::abs(usual_value(factor).value_or(0)) > kHugeFactor;
    };
    return both.sources.any() && (is_huge(a) || is_huge(b)) ? magnify(both) : both;
  }

  // The root of a tiny number is tiny, unless that is negative.
  Size of_root(Expr operand) {
    const Size size = known_.at(operand);
    if (size.sources.none()) return size;
    if (!ranges_) ranges_ = Ranges::from_start(*op_);
    return ranges_->of(operand).low >= 0 ? size : magnify(size);
  }

  Size derive(Expr node) {
    if (node->is(Role::State)) return of_state_[node->variable.index];
    if (const auto value = usual_value(node)) return {.ordinary = *value != 0};
    if (node->operands.empty()) return {};
    if (node->op == Op::Select) return of_select(node);
    if (tests_finiteness(node)) return {};
    const Size first = known_.at(node[0]);
    const Size all = all_of(node->operands);
    if (is_comparison(node->op)) return {sum(first, known_.at(node[1])).sources};
    if (node->op == Op::Cast && node[0]->type == Type::Bool) return magnify(first);
    if (node->type == Type::Bool) return {all.sources};
    if (node->op == Op::Cast && is_integer(node[0]->type)) return kOrdinary;
    if (node->op == Op::Cast && is_integer(node->type)) return {};
    if (!is_float(node->type)) return magnify(all);
    switch (node->op) {
      case Op::Add:
      case Op::Sub:
      case Op::Hypot: return sum(first, known_.at(node[1]));
      case Op::Mul: return of_product(node[0], node[1]);
      case Op::Fma: return sum(of_product(node[0], node[1]), known_.at(node[2]));
      case Op::Div:
      case Op::Fmod:
      case Op::Remainder: return known_.at(node[1]).ordinary ? first : magnify(all);
      case Op::Fmax:
      case Op::Fmin: return extreme(node->op == Op::Fmax, node[0], node[1]);
      case Op::Sqrt: return of_root(node[0]);
      case Op::Pow: return usual_value(node[1]).value_or(0) >= 1 ? first : magnify(first);
      case Op::Exp:
      case Op::Exp2:
      case Op::Cos:
      case Op::Cosh:
      case Op::Acos:
      case Op::Erfc: return {.ordinary = first.sources.any() || first.ordinary};
      case Op::Bitcast:
      case Op::Floor:
      case Op::Ceil:
      case Op::Ldexp:
      case Op::Log:
      case Op::Log2:
      case Op::Log10:
      case Op::Atan2:
      case Op::Tgamma:
      case Op::Lgamma: return magnify(all);
      default: return all;
    }
  }

  const Operator* op_;
  std::vector<Size> of_state_;
  std::unordered_map<Expr, Size> known_;
  std::optional<Ranges> ranges_;
  StateSet magnified_;
};

}  // namespace

TinyValues follow_tiny_values(const Plan& plan) {
  Follower follower(plan.op);
  TinyValues tiny;
  for (const Stage& stage : plan.stages) tiny.sources.push_back(follower.add(stage));
  for (const Expr output : plan.op.emit) follower.result(output);
  if (plan.op.keep) follower.result(plan.op.keep);
  tiny.magnified = follower.magnified();
  return tiny;
}

}  // namespace scanjit::analysis
