// Beside each rest point lies a zone in which the loop may stand still. States in it have to be
// equal, so a wrong guess that one is at rest never passes.
#include "analysis/plan/closeness.hpp"

#include <algorithm>
#include <limits>

#include "analysis/facts/rewrite.hpp"
#include "analysis/plan/scales.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// In ulps of a rest point other than zero: where a state stops that closes 1/512 of its gap a row.
constexpr double kRestUlps = 256;
// The part of its distance from such a point by which a state may be wrong.
constexpr double kOfDistance = 0x1p-5;
// In subnormal steps: how far a resonant filter's limit cycle can stray within a chunk.
constexpr double kLimitCycle = 0x1p14;
// How far a guess may be from the state: in ulps, and as a part of the way that the chunk took it.
// Without the second, a total that creeps by an ulp a chunk would pass for one that stands still.
constexpr double kGuessUlps = 8;
constexpr double kOfTravel = 0x1p-6;

struct Limits {
  double epsilon;
  double normal;
  double floor;  // For a double it is higher, as a large state's multiplier underflows before it.
};

Limits limits_of(const Component& component) {
  using Float = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  return precision_of(component) == Type::F32 ? Limits{Float::epsilon(), Float::min(), Float::min()}
                                              : Limits{Double::epsilon(), Double::min(), 0x1p-970};
}

Expr predicted(Expr variable) {
  return variable->graph->variable(Role::Predicted, variable->variable.index, variable->type);
}

Expr same_value(Expr variable, bool any_nan) {
  const Expr other = predicted(variable);
  if (!is_float(variable->type)) return eq(variable, other);
  const Type bits = integer_type(size_of(variable->type), false);
  const Expr same = eq(bitcast(bits, variable), bitcast(bits, other));
  return any_nan ? same | (is_nan(variable) & is_nan(other)) : same;
}

bool is_zero(const RestPoint& point) { return equals(point.value, 0); }

Expr distance(Expr value, const RestPoint& point) {
  return magnitude(is_zero(point) ? value : value - cast(value->type, point.value));
}

Expr in_zone(Expr value, const RestPoint& point, const Limits& limits) {
  if (is_zero(point)) return lt(magnitude(value), constant_like(value, limits.normal));
  return lt(distance(value, point), magnitude(cast(value->type, point.value)) *
                                        constant_like(value, kRestUlps * limits.epsilon));
}

// It adds an input, and subtracts, so that it can oscillate.
bool is_filter(const Component& component) {
  const auto is_negative = [](Expr node) {
    return node->is_constant() && node->value.as<double>() < 0;
  };
  bool adds = false;
  bool subtracts = false;
  for (const Expr node : component.dependents()) {
    const auto is_input = [&](Expr operand) { return !component.is_dependent(operand); };
    adds |= is_sum(node) ? std::ranges::any_of(node->operands, is_input)
                         : node->op == Op::Fma && is_input(node[2]);
    subtracts |= node->op == Op::Sub || node->op == Op::Neg ||
                 std::ranges::any_of(node->operands, is_negative);
  }
  return adds && subtracts;
}

class Comparer {
 public:
  Comparer(const Component& component, const Tuple& tolerances)
      : component_(&component), tolerances_(&tolerances), limits_(limits_of(component)) {}

  [[nodiscard]] Expr agree(const std::vector<RestPoint>& points) const {
    Expr all = component_->graph().constant(Value::of(true));
    for (std::size_t i = 0; const Expr actual : component_->state()) {
      Expr same = same_value(actual, true);
      if (is_float(actual->type)) same = same | is_close(i, points);
      all = all & same;
      ++i;
    }
    return all;
  }

 private:
  [[nodiscard]] Expr is_close(std::size_t index, const std::vector<RestPoint>& points) const {
    const Expr actual = component_->state()[index];
    const Expr expected = predicted(actual);
    if (tolerances_->empty()) return is_finite(actual) & is_finite(expected);
    const Expr gap = magnitude(actual - expected);
    Expr tolerance = (*tolerances_)[index];
    if (std::ranges::none_of(points, is_zero))
      tolerance = tolerance + constant_like(tolerance, limits_.floor);
    Expr close = lt(cast(tolerance->type, gap), tolerance);
    for (const RestPoint& point : points) {
      if (is_zero(point)) {
        close = at_bottom(actual, point, close, points.size() > 1);
      } else {
        close = close & ~in_zone(expected, point, limits_) &
                le(gap, distance(actual, point) * constant_like(gap, kOfDistance));
      }
    }
    return points.empty() ? close : close | eq(actual, expected);
  }

  [[nodiscard]] Expr at_bottom(Expr actual, const RestPoint& point, Expr close,
                               bool has_others) const {
    const Expr expected = predicted(actual);
    close = close & ~(in_zone(actual, point, limits_) & in_zone(expected, point, limits_));
    if (component_->size() == 1 && !has_others) return close;

    // A bound on the error can outgrow the state, and hide that its digits are lost: that of a
    // rotation shrinks more slowly, and leaving another rest point magnifies an ulp.
    const Expr gap = magnitude(actual - expected);
    Expr size = magnitude(actual);
    for (const Expr other : component_->state()) {
      if (other != actual && is_float(other->type))
        size = size + magnitude(cast(actual->type, other));
    }
    close = close & le(gap, size * constant_like(gap, kOfDistance));
    // No bound can show that a swept filter never grows, and silence must not have it repaired.
    if (!point.lifts || component_->size() == 1 || !is_filter(*component_)) return close;
    return close | lt(gap, constant_like(gap, kLimitCycle * limits_.epsilon * limits_.normal));
  }

  const Component* component_;
  const Tuple* tolerances_;
  Limits limits_;
};

}  // namespace

Closeness closeness(const Component& component, const Stage& stage, const Tuple& tolerances) {
  const Comparer comparer(component, tolerances);
  std::vector<RestPoint> unconditional = stage.rest_points;
  std::erase_if(unconditional,
                [](const RestPoint& point) { return static_cast<bool>(point.lifts); });
  return {comparer.agree(stage.rest_points), comparer.agree(unconditional)};
}

Expr same_state(const Component& component, bool any_nan) {
  Expr all = component.graph().constant(Value::of(true));
  for (const Expr variable : component.state()) all = all & same_value(variable, any_nan);
  return all;
}

Expr near_state(const Component& component, const Tuple& origins) {
  Expr all = component.graph().constant(Value::of(true));
  for (std::size_t i = 0; const Expr actual : component.state()) {
    Expr same = same_value(actual, false);
    if (const Expr origin = origins[i++]) {
      const double epsilon = actual->type == Type::F32 ? std::numeric_limits<float>::epsilon()
                                                       : std::numeric_limits<double>::epsilon();
      const Expr gap = magnitude(actual - predicted(actual));
      same = same | (lt(gap, magnitude(actual) * constant_like(gap, kGuessUlps * epsilon)) &
                     lt(gap, magnitude(actual - origin) * constant_like(gap, kOfTravel)));
    }
    all = all & same;
  }
  return all;
}

Tuple decode_at_rest(const Operator& op, const Stage& stage) {
  Tuple decode = stage.monoid()->decode;
  if (stage.variables.size() > 1) return decode;
  for (const RestPoint& point : stage.rest_points) {
    // Such a seam may go unrepaired, and the state would then stay short of where the loop's goes.
    if (point.lifts) continue;
    const Component component(op, stage.variables);
    const Expr state = component.state().front();
    const Expr sinks = lt(distance(decode[0], point), distance(state, point));
    decode[0] = select(in_zone(state, point, limits_of(component)) & sinks, state, decode[0]);
  }
  return decode;
}

}  // namespace scanjit::analysis
