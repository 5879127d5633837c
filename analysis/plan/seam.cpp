// Integers and guesses are compared bit for bit, and rounded stages within their tolerance.
#include "analysis/plan/seam.hpp"

#include <algorithm>
#include <limits>

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr predicted(Expr variable) {
  return variable->graph->variable(Role::Predicted, variable->variable.index, variable->type);
}

Expr magnitude(Expr number) { return call(Op::Fabs, number); }

Expr is_finite(Expr number) {
  return lt(magnitude(number), constant_like(number, std::numeric_limits<double>::infinity()));
}

// Skips a NaN or infinite `b`, which would make the tolerance admit anything.
Expr larger(Expr a, Expr b) { return select(lt(a, b) & is_finite(b), b, a); }

// The upper half of a double, read as a float, keeps its order and is cheaper to compare. From
// 2^1017 up it reads as NaN, which `track` skips.
Expr upper_half(Expr number) {
  return bitcast(Type::F32, cast(Type::U32, bitcast(Type::U64, number) >>
                                                number->graph->constant(Type::U64, 32)));
}

Expr from_upper_half(Expr half) {
  return bitcast(Type::F64, cast(Type::U64, bitcast(Type::U32, half))
                                << half->graph->constant(Type::U64, 32));
}

// The running magnitude of numbers of `type`, after one more.
Expr track(Expr largest, Type type, Expr value) {
  if (type == Type::F32) return larger(largest, magnitude(cast(type, value)));
  const Expr half = magnitude(upper_half(cast(type, value)));
  return select(lt(largest, half), half, largest);
}

Expr same_bits(Expr a, Expr b) {
  if (!is_float(a->type)) return eq(a, b);
  const Type bits = integer_type(size_of(a->type), false);
  return eq(bitcast(bits, a), bitcast(bits, b));
}

bool has_type(const Tuple& nodes, Type type) {
  return std::ranges::any_of(nodes, [&](Expr node) { return node->type == type; });
}

// The few values whose magnitudes bound every term that the step's sums can cancel. A step without
// sums needs none, as its errors stay relative to its result.
Tuple watched_values(const Component& component) {
  const auto is_variable = [&](Expr node) {
    return node->op == Op::Variable && component.is_dependent(node);
  };
  const auto is_state_sized = [&](Expr node) {
    const bool scales = node->op == Op::Mul || node->op == Op::Cast;
    return is_variable(node) || (scales && std::ranges::any_of(node->operands, is_variable));
  };
  Tuple watched;
  bool has_sum = false;
  for (const Expr node : component.dependents()) {
    if (!is_float(node->type)) continue;
    has_sum |= is_sum(node) || is_function(node->op);
    // Terms that cancel are of one size, so either stands for both.
    if (is_sum(node) && std::ranges::none_of(node->operands, is_state_sized)) {
      watched.push_back(node[0]);
    }
  }
  if (!has_sum) return {};
  for (std::size_t i = 0; i < component.size(); ++i) {
    // A copy of another variable was watched a row earlier.
    if (!is_variable(component.step()[i])) watched.push_back(component.state()[i]);
  }
  return watched;
}

// The distance within which a Rounded stage's variables agree. Adds the magnitude that it needs.
Expr add_tolerance(SeamCheck& check, const Component& component, const Tolerance& tolerance) {
  Graph& graph = component.graph();
  const Type type = has_type(component.state(), Type::F64) ? Type::F64 : Type::F32;
  Expr scale = graph.constant(type, 0);
  if (const Tuple watched = watched_values(component); !watched.empty()) {
    const Expr largest =
        graph.variable(Role::Magnitude, static_cast<int>(check.magnitudes.size()), Type::F32);
    Expr tracked = largest;
    for (const Expr value : watched) tracked = track(tracked, type, value);
    check.magnitudes.push_back(Type::F32);
    check.track.push_back(tracked);
    scale = type == Type::F32 ? largest : from_upper_half(largest);
  }
  for (const Expr variable : component.state()) {
    scale = larger(scale, magnitude(cast(type, variable)));
  }
  return scale * graph.constant(type, tolerance.relative) + graph.constant(type, tolerance.floor);
}

Expr stage_agrees(SeamCheck& check, const Component& component, const Monoid& monoid) {
  const bool rounded = monoid.rounds();
  const Expr tolerance = rounded && !monoid.tolerance.any_finite
                             ? add_tolerance(check, component, monoid.tolerance)
                             : Expr();
  Expr agrees = component.graph().constant(Value::of(true));
  for (const Expr actual : component.state()) {
    const Expr expected = predicted(actual);
    Expr same = same_bits(actual, expected);
    if (is_float(actual->type)) same = same | (is_nan(actual) & is_nan(expected));
    if (rounded && is_float(actual->type)) {
      same = same | (tolerance ? lt(cast(tolerance->type, magnitude(actual - expected)), tolerance)
                               : is_finite(actual) & is_finite(expected));
    }
    agrees = agrees & same;
  }
  return agrees;
}

Expr guess_agrees(const Component& component) {
  Expr agrees = component.graph().constant(Value::of(true));
  for (const Expr actual : component.state())
    agrees = agrees & same_bits(actual, predicted(actual));
  return agrees;
}

}  // namespace

SeamCheck make_seam_check(const Plan& plan) {
  SeamCheck check;
  for (const Stage& stage : plan.stages) {
    const auto* monoid = stage.monoid();
    const bool guessed = std::holds_alternative<Guess>(stage.method);
    check.stages.emplace_back();
    if (!guessed && (monoid == nullptr || monoid->fidelity == Monoid::Fidelity::Exact)) continue;
    const Component component(plan.op, stage.variables);
    const Expr agrees = guessed ? guess_agrees(component) : stage_agrees(check, component, *monoid);
    check.stages.back() = agrees;
    check.agrees = check.agrees ? check.agrees & agrees : agrees;
  }
  return check;
}

}  // namespace scanjit::analysis
