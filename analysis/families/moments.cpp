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
    moments[i] = {Moment::Kind::Mean, firsts[i]};
    means.push_back(i);
  }
  for (std::size_t i = 0; i < state.size(); ++i) {
    for (std::size_t pair = 0; !moments[i].of_row && pair < means.size() * means.size(); ++pair) {
      const std::size_t a = means[pair / means.size()];
      const std::size_t b = means[pair % means.size()];
      if (are_same(component, step[i],
                   wide(state[i]) + deviation(a) * deviation(b) * before / (before + one)))
        moments[i] = {Moment::Kind::Product, constant_like(one, -0.0), a, b};
    }
    if (!moments[i].of_row) return std::nullopt;
  }
  return moments;
}

// Within about an ulp, for a count. It has none of the branches that a GPU's division has. The
// first guess is within 6%, and each step then cubes or squares the error.
Expr reciprocal(Expr count) {
  Graph& graph = *count->graph;
  const bool is_wide = count->type == Type::F64;
  const Expr bits = is_wide ? graph.constant(Type::U64, 0x7fde'6238'0000'0000)
                            : graph.constant(Type::U32, 0x7ef3'11c7);
  Expr guess = bitcast(count->type, bits - bitcast(bits->type, count));
  for (int cubings = is_wide ? 2 : 1; cubings >= 0; --cubings) {
    const Expr error = call(Op::Fma, -count, guess, constant_like(count, 1));
    guess = call(Op::Fma, guess, cubings > 0 ? call(Op::Fma, error, error, error) : error, guess);
  }
  return guess;
}

// A mean moves from that of the part with more rows, so an outlier's rounding is shared among them.
// Every map is merged with a state, which passes a NaN on from a mean to its products.
Tuple merged(const std::vector<Moment>& moments, const Tuple& first, const Tuple& then, bool lean) {
  const auto count =
      std::ranges::find(moments, Moment::Kind::Count, &Moment::kind) - moments.begin();
  const Expr total = first[count] + then[count];
  const Expr each = lean ? reciprocal(total) : constant_like(total, 1) / total;
  const Expr from_first = le(then[count], first[count]);
  const Expr share = select(from_first, then[count], -first[count]) * each;
  const Expr weight = first[count] * then[count] * each;
  const auto apart = [&](std::size_t i) { return then[i] - first[i]; };
  Tuple result;
  for (const auto& [kind, of_row, a, b] : moments) {
    const std::size_t i = result.size();
    result.push_back(kind == Moment::Kind::Count ? total
                     : kind == Moment::Kind::Mean
                         ? call(Op::Fma, apart(i), share, select(from_first, first[i], then[i]))
                         : call(Op::Fma, apart(a) * apart(b), weight, first[i] + then[i]));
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

Match match_moments(const Component& component, bool lean) {
  const auto [counts, rest] = without_idle_rows(component);
  const auto moments = is_rational(rest) ? find_moments(rest) : std::nullopt;
  if (!moments) return Decline{};
  Monoid monoid{.family = "moments",
                .algebra = "merging counts, means and sums of deviations",
                .fidelity = Monoid::Fidelity::Rounded,
                .tolerance = {.errors = Tolerance::Errors::Largest},
                .domain = Monoid::Domain::OrdinaryOrNan};
  const auto is_narrow = [](Expr variable) { return variable->type == Type::F32; };
  const Type type =
      lean && std::ranges::all_of(component.state(), is_narrow) ? Type::F32 : Type::F64;
  Tuple map;
  Tuple then;
  Tuple state;
  for (const Expr variable : component.state()) {
    const int field = add_field(monoid, component.op().state[variable->variable.index].name, type);
    monoid.encode.push_back(cast(type, (*moments)[field].of_row));
    map.push_back(component.graph().variable(Role::Map, field, type));
    then.push_back(component.graph().variable(Role::Then, field, type));
    state.push_back(cast(type, variable));
  }
  monoid.compose = merged(*moments, map, then, lean);
  monoid.extend = merged(*moments, map, monoid.encode, lean);
  for (const Expr value : merged(*moments, state, map, lean))
    monoid.decode.push_back(cast(component.state()[monoid.decode.size()]->type, value));
  return counts ? with_gaps(std::move(monoid), component.state(), counts, {}) : monoid;
}

}  // namespace scanjit::analysis
