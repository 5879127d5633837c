// Differentiates the step forwards. With one variable the slope keeps its sign, so that
// `s + k * (x - s)` is seen to forget. With several only magnitudes pass, which costs one more step
// and not a matrix.
#include "analysis/algebra/sensitivity.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/arrays.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/work.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// What a value owes to the state. A null term is zero.
struct Sensitivity {
  Expr slope{};   // The derivative is within `spread` of this,
  Expr spread{};  // or else zero if `saturates`.
  Expr weight{};  // The terms that are rounded come to `weight * |state| + terms`.
  Expr terms{};
  bool saturates = false;
  bool is_product = false;  // It has no sum, so `weight` alone accounts for its size.
};

Expr plus(Expr a, Expr b) { return !a ? b : !b ? a : a + b; }
Expr times(Expr a, Expr b) { return a && b ? a * b : Expr(); }
Expr size(Expr a) { return a ? magnitude(a) : a; }
Expr negated(Expr a) { return a ? -a : a; }
Expr half(Expr a) { return a ? a * constant_like(a, 0.5) : a; }
Expr larger(Expr a, Expr b) { return !a ? b : !b ? a : select(lt(a, b), b, a); }
Expr steepest(const Sensitivity& a) { return plus(size(a.slope), a.spread); }

Expr either(Expr condition, Expr a, Expr b) {
  if (!a && !b) return {};
  const Expr zero = constant_like(a ? a : b, 0);
  return select(condition, a ? a : zero, b ? b : zero);
}

Expr reciprocal(Expr a) { return constant_like(a, 1) / a; }

// Within a part in 4,000 of `1 / a`, which is enough for a bound. Negating the exponent gives an
// eighth, and two steps of Newton's method the rest. A divisor near the top of the range gives NaN.
Expr rough_reciprocal(Expr a) {
  if (is_uniform(a)) return reciprocal(a);
  const Expr bits = bitcast(integer_type(size_of(a->type), false), a);
  const std::uint64_t origin = a->type == Type::F64 ? 0x7fde'6238'0000'0000 : 0x7ef3'11c7;
  Expr estimate = bitcast(a->type, constant_like(bits, origin) - bits);
  for (int step = 0; step < 2; ++step)
    estimate = estimate * call(Op::Fma, -a, estimate, constant_like(a, 2));
  return estimate;
}

// Before its slope meets another, which could cancel it.
Sensitivity centred(Sensitivity a) {
  if (!a.saturates) return a;
  a.slope = half(a.slope);
  a.spread = plus(a.spread, size(a.slope));
  a.saturates = false;
  return a;
}

Sensitivity scaled(const Sensitivity& a, Expr factor) {
  const Expr gain = magnitude(factor);
  return {times(a.slope, factor), times(a.spread, gain), times(a.weight, gain),
          times(a.terms, gain),   a.saturates,           a.is_product};
}

Sensitivity opposite(Sensitivity a) {
  a.slope = negated(a.slope);
  return a;
}

bool is_constant(const Sensitivity& a) { return !a.slope && !a.spread; }

Sensitivity both(Sensitivity a, Sensitivity b) {
  if (is_constant(a) || is_constant(b)) return is_constant(a) ? b : a;
  a = centred(a);
  b = centred(b);
  return {.slope = plus(a.slope, b.slope),
          .spread = plus(a.spread, b.spread),
          .weight = plus(a.weight, b.weight),
          .terms = plus(a.terms, b.terms),
          .is_product = a.is_product && b.is_product};
}

// Near a tie, the maps may take the other side than the step does. So both count.
Sensitivity any_of(Sensitivity a, Sensitivity b) {
  if (is_constant(a)) std::swap(a, b);
  if (is_constant(b)) return {a.slope, a.spread, a.weight, a.terms, true, false};
  return {.slope = half(plus(a.slope, b.slope)),
          .spread = plus(size(half(plus(a.slope, negated(b.slope)))), larger(a.spread, b.spread)),
          .weight = larger(a.weight, b.weight),
          .terms = larger(a.terms, b.terms),
          .saturates = a.saturates || b.saturates,
          .is_product = a.is_product && b.is_product};
}

class Differentiator {
 public:
  Differentiator(const Component& component, Expr (*reciprocal_of)(Expr))
      : reset_(split_reset(without_arrays(component))),
        type_(widest_float(component)),
        reciprocal_(reciprocal_of) {}

  // Those of the step's results, from those of its variables. Empty if there is no rule.
  std::vector<Sensitivity> run(const std::vector<Sensitivity>& seeds) {
    const Component& rest = reset_.rest;
    for (const Expr node : rest.dependents()) {
      if (!is_float(node->type)) continue;
      const auto derived = node->op == Op::Variable ? seeds[rest.position(node)] : derive(node);
      if (!derived) return {};
      known_[node] = *derived;
    }
    std::vector<Sensitivity> results;
    for (const Expr value : rest.step()) results.push_back(of(value));
    return results;
  }

  // A select, so that no NaN survives a reset.
  [[nodiscard]] Expr unless_reset(Expr bound) const {
    const Expr zero = reset_.rest.graph().constant(type_, 0);
    return select(reset_.when, zero, bound ? bound : zero);
  }

 private:
  [[nodiscard]] Sensitivity of(Expr node) const {
    const auto found = known_.find(node);
    return found == known_.end() ? Sensitivity() : found->second;
  }
  [[nodiscard]] Expr value(Expr node) const { return cast(type_, node); }

  [[nodiscard]] Sensitivity product(Expr a, Expr b) const {
    return both(scaled(of(a), value(b)), scaled(of(b), value(a)));
  }

  // Terms that cancel are of one size, so either stands for both. The sum itself is counted where
  // it is next added to something, in this row or a later one.
  [[nodiscard]] Sensitivity sum(Sensitivity a, Expr left, Sensitivity b, Expr right) const {
    Sensitivity result = both(a, b);
    if (!a.is_product && !b.is_product && !is_constant(result))
      result.terms = plus(result.terms, magnitude(value(is_constant(a) ? right : left)));
    result.is_product = false;
    return result;
  }

  [[nodiscard]] Sensitivity chosen(Expr condition, const Sensitivity& a,
                                   const Sensitivity& b) const {
    if (reset_.rest.is_dependent(condition)) return any_of(a, b);
    return {either(condition, a.slope, b.slope),
            either(condition, a.spread, b.spread),
            either(condition, a.weight, b.weight),
            either(condition, a.terms, b.terms),
            a.saturates || b.saturates,
            a.is_product && b.is_product};
  }

  [[nodiscard]] std::optional<Sensitivity> derive(Expr node) const {
    const Sensitivity first = of(node[0]);
    switch (node->op) {
      case Op::Cast: return first;
      case Op::Neg: return opposite(first);
      case Op::Add: return sum(first, node[0], of(node[1]), node[1]);
      case Op::Sub: return sum(first, node[0], opposite(of(node[1])), node[1]);
      case Op::Mul: return product(node[0], node[1]);
      case Op::Fma: return sum(product(node[0], node[1]), node[0] * node[1], of(node[2]), node[2]);
      case Op::Div:
        return scaled(both(first, scaled(opposite(of(node[1])), value(node))),
                      reciprocal_(value(node[1])));
      case Op::Select: return chosen(node[0], of(node[1]), of(node[2]));
      case Op::Fabs: return any_of(first, opposite(first));
      case Op::Fmin:
      case Op::Fmax: return any_of(first, of(node[1]));
      default: return std::nullopt;
    }
  }

  Reset reset_;
  Type type_;
  Expr (*reciprocal_)(Expr);
  std::unordered_map<Expr, Sensitivity> known_;
};

}  // namespace

Type widest_float(const Component& component) {
  const auto is_double = [](Expr variable) { return variable->type == Type::F64; };
  return std::ranges::any_of(component.state(), is_double) ? Type::F64 : Type::F32;
}

Expr gain_of(const Component& component) {
  const Expr one = component.graph().constant(widest_float(component), 1);
  const Sensitivity seed =
      component.size() == 1 ? Sensitivity{.slope = one} : Sensitivity{.spread = one};
  Differentiator differentiator(component, reciprocal);
  const auto results = differentiator.run(std::vector(component.size(), seed));
  Expr gain;
  for (const Sensitivity& result : results) gain = larger(gain, steepest(result));
  return results.empty() ? Expr() : differentiator.unless_reset(gain);
}

Tuple errors_after(const Component& component, const Tuple& before) {
  const Type type = widest_float(component);
  const Expr one = component.graph().constant(type, 1);
  const auto own = [&](std::size_t i) { return magnitude(cast(type, component.state()[i])); };
  const bool alone = component.size() == 1;
  const auto join = [&](Expr a, Expr b) {
    return a && b && alone && type == Type::F32 ? call(Op::Fmax, a, b) : plus(a, b);
  };
  std::vector<Sensitivity> seeds;
  for (std::size_t i = 0; i < component.size(); ++i) {
    seeds.push_back(alone ? Sensitivity{.slope = one, .weight = one, .is_product = true}
                          : Sensitivity{.spread = before[i] + own(i), .is_product = true});
  }
  Differentiator differentiator(component, rough_reciprocal);
  Tuple after;
  for (const Sensitivity& result : differentiator.run(seeds)) {
    Expr bound = steepest(result);
    if (alone && bound) {
      // A state that is held at a limit has no error, however steep the line beneath. One that is
      // free and grows brings the bound up with it.
      const auto tamed = [&](Expr factor, double most) {
        return result.saturates ? call(Op::Fmin, factor, constant_like(factor, most)) : factor;
      };
      bound = bound == result.weight
                  ? tamed(bound, 1) * join(before[0], own(0))
                  : join(tamed(bound, 1) * before[0], tamed(result.weight, 4) * own(0));
    }
    after.push_back(differentiator.unless_reset(join(bound, result.terms)));
  }
  return after;
}

}  // namespace scanjit::analysis
