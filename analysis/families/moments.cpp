// A map is the moments of its own rows, and two merge as Chan, Golub and LeVeque showed. The step
// has many spellings, but each is a rational function, so a few random points tell whether it is
// the same one.
#include "analysis/families/moments.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <unordered_map>
#include <utility>

#include "analysis/algebra/gaps.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr wide(Expr value) { return cast(Type::F64, value); }

// Integers may only count.
bool is_rational(const Component& component) {
  return std::ranges::all_of(component.dependents(), [&](Expr node) {
    if (node->op == Op::Variable) return size_of(node->type) >= 4;
    if (!is_float(node->type))
      return node->op == Op::Add && node[0]->op == Op::Variable && equals(node[1], 1);
    return is_sum(node) || node->op == Op::Mul || node->op == Op::Div || node->op == Op::Neg ||
           node->op == Op::Fma || node->op == Op::Cast;
  });
}

// Whatever the state is, and whatever values the step takes from the row.
bool are_same(const Component& component, Expr a, Expr b) {
  constexpr int kPoints = 6;
  Tuple leaves = component.state();
  for (const Expr node : component.dependents()) {
    std::ranges::copy_if(node->operands, std::back_inserter(leaves), [&](Expr operand) {
      return !component.is_dependent(operand) && !operand->is_constant();
    });
  }
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): plans must repeat.
  for (int point = 0; point < kPoints; ++point) {
    std::unordered_map<Expr, Expr> values;
    for (Expr leaf : leaves) {
      while (leaf->op == Op::Cast && is_float(leaf->type)) leaf = leaf[0];
      values.try_emplace(leaf, constant_like(leaf, 1 + static_cast<double>(random() % 997) / 64));
    }
    const Tuple both = substitute(Tuple{wide(a), wide(b)}, [&](Expr node) {
      return values.contains(node) ? values.at(node) : Expr();
    });
    if (!both[0]->is_constant() || !both[1]->is_constant()) return false;
    const auto wanted = both[1]->value.get<double>();
    if (!(std::abs(both[0]->value.get<double>() - wanted) <= 1e-5 * (100 + std::abs(wanted))))
      return false;
  }
  return true;
}

struct Moment {
  enum class Kind : std::uint8_t { Count, Mean, Product };
  Kind kind = Kind::Count;
  Expr of_row{};      // What a map of one row holds.
  std::size_t a = 0;  // The means of a product.
  std::size_t b = 0;
};

std::optional<std::vector<Moment>> find_moments(const Component& component) {
  const Tuple& state = component.state();
  const Tuple& step = component.step();
  const Expr one = component.graph().constant(Value::of(1.0));
  std::vector<Moment> moments(state.size());
  const auto count = std::ranges::find_if(state, [&](Expr variable) {
    return step[component.position(variable)] == variable + constant_like(variable, 1);
  });
  if (count == state.end()) return std::nullopt;
  moments[count - state.begin()].of_row = one;
  const Expr before = wide(*count);

  Tuple zeros;
  for (const Expr variable : state) zeros.push_back(constant_like(variable, 0));
  const Tuple firsts = step_from(component, zeros);
  const auto deviation = [&](std::size_t i) { return wide(firsts[i]) - wide(state[i]); };
  std::vector<std::size_t> means;
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (moments[i].of_row ||
        !are_same(component, step[i], wide(state[i]) + deviation(i) / (before + one)))
      continue;
    moments[i] = {Moment::Kind::Mean, wide(firsts[i])};
    means.push_back(i);
  }
  for (std::size_t i = 0; i < state.size(); ++i) {
    for (std::size_t pair = 0; !moments[i].of_row && pair < means.size() * means.size(); ++pair) {
      const std::size_t a = means[pair / means.size()];
      const std::size_t b = means[pair % means.size()];
      // It is zero, unless one of the two is not finite.
      const Expr own =
          (moments[a].of_row - moments[a].of_row) * (moments[b].of_row - moments[b].of_row);
      if (are_same(component, step[i],
                   wide(state[i]) + deviation(a) * deviation(b) * before / (before + one)))
        moments[i] = {Moment::Kind::Product, own, a, b};
    }
    if (!moments[i].of_row) return std::nullopt;
  }
  return moments;
}

Tuple merged(const std::vector<Moment>& moments, const Tuple& first, const Tuple& then) {
  const auto count =
      std::ranges::find(moments, Moment::Kind::Count, &Moment::kind) - moments.begin();
  const Expr share = then[count] / (first[count] + then[count]);
  const auto apart = [&](std::size_t i) { return then[i] - first[i]; };
  Tuple result;
  for (const auto& [kind, of_row, a, b] : moments) {
    const std::size_t i = result.size();
    result.push_back(kind == Moment::Kind::Count ? first[i] + then[i]
                     : kind == Moment::Kind::Mean
                         ? first[i] + apart(i) * share
                         : first[i] + (then[i] + apart(a) * apart(b) * (first[count] * share)));
  }
  return result;
}

// The condition of a step that on some rows changes nothing, and that step on the others.
std::pair<Expr, Component> without_idle_rows(const Component& component) {
  const Expr sample = component.step().front();
  if (sample->op != Op::Select || component.is_dependent(sample[0])) return {{}, component};
  const std::size_t busy = sample[1] == component.state().front() ? 2 : 1;
  Tuple rest;
  for (const Expr step : component.step()) {
    if (step->op != Op::Select || step[0] != sample[0] ||
        step[3 - busy] != component.state()[rest.size()])
      return {{}, component};
    rest.push_back(step[busy]);
  }
  return {busy == 1 ? sample[0] : ~sample[0], component.with_step(std::move(rest))};
}

}  // namespace

Match match_moments(const Component& component) {
  const auto [counts, rest] = without_idle_rows(component);
  const auto moments = is_rational(rest) ? find_moments(rest) : std::nullopt;
  if (!moments) return Decline{};
  Monoid monoid{.family = "moments",
                .algebra = "merging counts, means and sums of deviations",
                .fidelity = Monoid::Fidelity::Rounded,
                .tolerance = {.errors = Tolerance::Errors::Largest},
                .domain = Monoid::Domain::OrdinaryOrNan};
  Tuple map;
  Tuple then;
  Tuple state;
  for (const Expr variable : component.state()) {
    const int field =
        add_field(monoid, component.op().state[variable->variable.index].name, Type::F64);
    monoid.encode.push_back((*moments)[field].of_row);
    map.push_back(component.graph().variable(Role::Map, field, Type::F64));
    then.push_back(component.graph().variable(Role::Then, field, Type::F64));
    state.push_back(wide(variable));
  }
  monoid.compose = merged(*moments, map, then);
  monoid.extend = merged(*moments, map, monoid.encode);
  for (const Expr value : merged(*moments, state, map))
    monoid.decode.push_back(cast(component.state()[monoid.decode.size()]->type, value));
  return counts ? with_gaps(std::move(monoid), component.state(), counts, {}) : monoid;
}

}  // namespace scanjit::analysis
