// There are two scales. A running bound on the error shrinks as the step forgets, so it stays sharp
// where a state decays. The largest value in the chunk is blind there, but cheaper for coupled
// variables, and safe where they resonate. docs/numerics.md derives the factors.
#include "analysis/plan/scales.hpp"

#include <algorithm>

#include "analysis/algebra/sensitivity.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

struct Factors {
  double own;      // Of a variable's final value: 16 roundings on each of a chunk's rows.
  double bound;    // Of the running bound, with room for the rounding of a whole tile's state.
  double largest;  // Of the largest value.
};

Factors factors_for(const Component& component, Tolerance::Errors errors) {
  const bool single = precision_of(component) == Type::F32;
  const bool coupled = component.size() > 1;
  Factors factors = single ? Factors{0x1p-12, coupled ? 0x1p-14 : 0x1p-12, 0x1p-10}
                           : Factors{0x1p-41, 0x1p-41, 0x1p-36};
  if (errors == Tolerance::Errors::Declared) factors.bound = factors.largest;
  // Variables that feed each other can resonate, which amplifies their rounding within a chunk.
  if (coupled) factors.largest = single ? 0x1p-6 : 0x1p-24;
  return factors;
}

Expr add_magnitude(SeamCheck& check, Graph& graph, Type type) {
  check.magnitudes.push_back(type);
  return graph.variable(Role::Magnitude, static_cast<int>(check.magnitudes.size()) - 1, type);
}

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
  if (type == Type::F32) return larger_if_finite(largest, magnitude(cast(type, value)));
  const Expr half = magnitude(upper_half(cast(type, value)));
  return select(lt(largest, half), half, largest);
}

// Otherwise the step's errors stay relative to its result.
bool can_cancel(const Component& component) {
  return std::ranges::any_of(component.dependents(), [](Expr node) {
    const bool picks = node->op >= Op::Fabs && node->op <= Op::Fmax;
    return is_float(node->type) && (is_sum(node) || (is_function(node->op) && !picks));
  });
}

// The few values whose magnitudes bound every term that the step's sums can cancel.
Tuple watched_values(const Component& component) {
  const auto is_variable = [&](Expr node) {
    return node->op == Op::Variable && component.is_dependent(node);
  };
  const auto is_state_sized = [&](Expr node) {
    const bool scales = node->op == Op::Mul || node->op == Op::Cast;
    return is_variable(node) || (scales && std::ranges::any_of(node->operands, is_variable));
  };
  Tuple watched;
  for (const Expr node : component.dependents()) {
    // Terms that cancel are of one size, so either stands for both.
    if (is_float(node->type) && is_sum(node) &&
        std::ranges::none_of(node->operands, is_state_sized)) {
      watched.push_back(node[0]);
    }
  }
  for (std::size_t i = 0; i < component.size(); ++i) {
    // A copy of another variable was watched a row earlier.
    if (!is_variable(component.step()[i])) watched.push_back(component.state()[i]);
  }
  return watched;
}

Expr add_largest(SeamCheck& check, const Component& component) {
  const Type type = widest_float(component);
  const Expr largest = add_magnitude(check, component.graph(), Type::F32);
  Expr tracked = largest;
  for (const Expr value : watched_values(component)) tracked = track(tracked, type, value);
  check.track.push_back(tracked);
  Expr scale = type == Type::F32 ? largest : from_upper_half(largest);
  for (const Expr variable : component.state())
    scale = larger_if_finite(scale, magnitude(cast(type, variable)));
  return scale;
}

Tuple add_bounds(SeamCheck& check, const Component& component) {
  Tuple bounds;
  for (std::size_t i = 0; i < component.size(); ++i)
    bounds.push_back(add_magnitude(check, component.graph(), widest_float(component)));
  std::ranges::copy(errors_after(component, bounds), std::back_inserter(check.track));
  return bounds;
}

}  // namespace

Type precision_of(const Component& component) {
  const auto is_single = [](Expr node) { return node->type == Type::F32; };
  return std::ranges::any_of(component.dependents(), is_single) ||
                 std::ranges::any_of(component.state(), is_single)
             ? Type::F32
             : Type::F64;
}

Tuple add_tolerances(SeamCheck& check, const Component& component, const Stage& stage) {
  const Tolerance::Errors errors = stage.monoid()->tolerance.errors;
  const Factors factors = factors_for(component, errors);
  const Type type = widest_float(component);
  const auto number = [&](double value) { return component.graph().constant(type, value); };
  Tuple tolerances;
  for (const Expr scale : stage.monoid()->tolerance.scales)
    tolerances.push_back(scale * number(precision_of(component) == Type::F32 ? 0x1p-12 : 0x1p-34));
  if (!tolerances.empty()) return tolerances;
  for (const Expr variable : component.state())
    tolerances.push_back(magnitude(cast(type, variable)) * number(factors.own));
  if (!can_cancel(component)) return tolerances;

  // Coupled variables pay for a bound only if a value far below the largest can come to matter.
  const bool alone = component.size() == 1 && errors == Tolerance::Errors::Step;
  const bool bounded = errors != Tolerance::Errors::Largest &&
                       (alone || !stage.rest_points.empty()) && gain_of(component);
  const Tuple bounds = bounded ? add_bounds(check, component) : Tuple();
  const Expr cap =
      bounded && alone ? Expr() : add_largest(check, component) * number(factors.largest);
  for (std::size_t i = 0; Expr & tolerance : tolerances) {
    if (!bounded) {
      tolerance = cap;
      continue;
    }
    const Expr wider = tolerance + bounds[i++] * number(factors.bound);
    tolerance = cap ? select(lt(wider, cap), wider, cap) : larger_if_finite(tolerance, wider);
  }
  return tolerances;
}

Tuple add_origins(SeamCheck& check, const Component& component) {
  Graph& graph = component.graph();
  const Expr begun = add_magnitude(check, graph, Type::Bool);
  check.track.push_back(constant_like(begun, true));
  Tuple origins(component.size());
  for (std::size_t i = 0; i < origins.size(); ++i) {
    const Expr variable = component.state()[i];
    if (!is_float(variable->type)) continue;
    const Expr origin = add_magnitude(check, graph, variable->type);
    check.track.push_back(select(begun, origin, variable));
    origins[i] = select(begun, origin, variable);
  }
  return origins;
}

}  // namespace scanjit::analysis
