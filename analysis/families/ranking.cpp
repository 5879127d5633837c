// Inserting from the top needs no family, as each place reads only those above it. Inserting from
// the bottom ties the places together, and is right only while they are in order. A map is the
// ranking of its own rows, and two rankings merge.
#include "analysis/families/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxPlaces = 16;
constexpr std::size_t kMaxGuards = 2;

struct Ranking {
  bool larger = false;
  bool best_first = false;
};

// The value that a row offers and then its guards, if the step reads nothing else.
std::optional<Tuple> inputs_of(const Component& component) {
  const Type type = component.state().front()->type;
  Tuple inputs = {Expr()};
  for (const Expr node : component.dependents()) {
    if (node->op == Op::Variable && (node->type != type || type == Type::Bool)) return std::nullopt;
    for (const Expr operand : node->operands) {
      if (operand->op == Op::Array) return std::nullopt;
      if (component.is_dependent(operand) || operand->is_constant() ||
          std::ranges::count(inputs, operand) > 0)
        continue;
      if (operand->type == Type::Bool) {
        inputs.push_back(operand);
      } else if (operand->type != type || std::exchange(inputs.front(), operand)) {
        return std::nullopt;
      }
    }
  }
  return inputs.front() && inputs.size() <= 1 + kMaxGuards ? std::optional(inputs) : std::nullopt;
}

// Offers a value at every place of a ranking, and at every tie with one. That is no proof, which is
// left to the seams.
bool inserts(const Component& component, const Tuple& inputs, Ranking ranking) {
  const Type type = inputs.front()->type;
  const Interpreter step(substitute(component.step(), [&](Expr node) {
    const auto input = std::ranges::find(inputs, node);
    if (input != inputs.end()) {
      return component.graph().variable(Role::Then, int(input - inputs.begin()), node->type);
    }
    if (node->op != Op::Variable || !component.is_dependent(node)) return Expr();
    return component.graph().variable(Role::Map, int(component.position(node)), type);
  }));
  const int places = static_cast<int>(component.size());
  const auto value = [&](int rank) {
    return Value::of(ranking.larger ? 64 - rank : rank).to(type);
  };
  const auto ranked = [&](std::optional<int> offered) {
    std::vector<int> ranks;
    for (int place = 0; place < places; ++place) ranks.push_back(2 * place + 1);
    if (offered) ranks.insert(std::ranges::lower_bound(ranks, *offered), *offered);
    Values values;
    for (int place = 0; place < places; ++place) {
      values.push_back(value(ranks[ranking.best_first ? place : places - 1 - place]));
    }
    return values;
  };
  const Values before = ranked(std::nullopt);
  for (unsigned guards = 0; guards < 1U << (inputs.size() - 1); ++guards) {
    bool takes = true;
    bool skips = true;
    for (int rank = 0; rank <= 2 * places; ++rank) {
      const Values row = {value(rank), Value::of((guards & 1U) != 0),
                          Value::of((guards & 2U) != 0)};
      const Values after = step({{Role::Map, before}, {Role::Then, row}});
      takes &= after == ranked(rank);
      skips &= after == before;
    }
    if (!takes && !skips) return false;
  }
  return true;
}

Tuple merged(Tuple a, Tuple b, Ranking ranking) {
  const auto beats = [&](Expr x, Expr y) { return ranking.larger ? lt(y, x) : lt(x, y); };
  const auto better = [&](Expr x, Expr y) { return select(beats(y, x), y, x); };
  if (!ranking.best_first) {
    std::ranges::reverse(a);
    std::ranges::reverse(b);
  }
  // A place goes to the best of the ways to fill it and those above it from the heads of both.
  Tuple places;
  for (std::size_t place = 0; place < a.size(); ++place) {
    Expr best = better(a[place], b[place]);
    for (std::size_t i = 0; i < place; ++i) {
      const Expr other = b[place - 1 - i];
      best = better(best, select(beats(other, a[i]), a[i], other));
    }
    places.push_back(best);
  }
  if (!ranking.best_first) std::ranges::reverse(places);
  return places;
}

Monoid ranking_monoid(const Reset& reset, Ranking ranking) {
  const Component& component = reset.rest;
  Graph& graph = component.graph();
  const Type type = component.state().front()->type;
  Monoid monoid{.family = "extremum",
                .algebra = fmt::format("keeping the {} {}", component.size(),
                                       ranking.larger ? "largest" : "smallest"),
                .fidelity = Monoid::Fidelity::Checked,
                .domain = Monoid::Domain::Ordinary};
  Tuple map;
  Tuple then;
  for (std::size_t place = 0; place < component.size(); ++place) {
    const int field = add_field(monoid, fmt::format("place_{}", place), type);
    map.push_back(graph.variable(Role::Map, field, type));
    then.push_back(graph.variable(Role::Then, field, type));
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Expr weakest = graph.constant(type, ranking.larger ? -kInfinity : kInfinity);
  monoid.encode = step_from(component, Tuple(component.size(), weakest));
  monoid.extend = step_from(component, map);
  monoid.compose = merged(map, then, ranking);
  monoid.decode = merged(component.state(), map, ranking);
  return with_reset(std::move(monoid), reset, {.store = reset.fresh, .load = map});
}

}  // namespace

Match match_ranking(const Component& component) {
  constexpr std::size_t kMaxNodes = 2000;
  if (component.size() < 2 || component.size() > kMaxPlaces ||
      component.dependents().size() > kMaxNodes) {
    return Decline{};
  }
  const Reset reset = split_reset(component);
  const std::optional<Tuple> inputs = inputs_of(reset.rest);
  if (!inputs) return Decline{};
  for (const Ranking ranking :
       {Ranking{true, true}, Ranking{true, false}, Ranking{false, true}, Ranking{false, false}}) {
    if (inserts(reset.rest, *inputs, ranking)) return ranking_monoid(reset, ranking);
  }
  return Decline{};
}

}  // namespace scanjit::analysis
