// A map is the best record that its rows offer. The step may look at a record only through keys,
// each compared with the same key of the other record, and must rank them as a dictionary does.
#include "analysis/families/best_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/algebra/reset.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The step as `takes ? record : state`.
struct Offer {
  Expr takes;
  Tuple record;
};

std::optional<Offer> as_offer(const Component& component) {
  Graph& graph = component.graph();
  Offer offer;
  for (std::size_t i = 0; i < component.size(); ++i) {
    Expr offered;
    bool plain = true;
    std::unordered_map<Expr, Expr> taken = {
        {component.state()[i], graph.constant(Value::of(false))}};
    const auto taken_at = [&](Expr node) {
      if (const auto found = taken.find(node); found != taken.end()) return found->second;
      plain &= !component.is_dependent(node) && (!offered || offered == node);
      offered = node;
      return graph.constant(Value::of(true));
    };
    const Component one = component.with_step({component.step()[i]});
    for (const Expr node : nodes_reached(one, [](Expr each) {
           return each->op == Op::Select ? Tuple{each[1], each[2]} : Tuple();
         })) {
      if (node->op != Op::Select) continue;
      const Expr if_true = taken_at(node[1]);
      taken[node] = select(node[0], if_true, taken_at(node[2]));
    }
    const Expr when = taken_at(component.step()[i]);
    if (!plain || !offered || (offer.takes && offer.takes != when)) return std::nullopt;
    offer.takes = when;
    offer.record.push_back(offered);
  }
  return offer;
}

// The tests that `Offer::takes` joins by logic.
struct Tests {
  Tuple keys{};       // Functions of the state.
  Tuple guards{};     // Coefficients.
  Tuple vacancies{};  // Tests of the state alone, such as `index < 0`, that tell a start apart.
  std::unordered_map<Expr, std::size_t> key_of{};  // For the comparisons.
};

Expr for_state(const Component& component, Expr node, const Tuple& state) {
  return step_from(component.with_step({node}), state).front();
}

std::optional<Tests> find_tests(const Component& component, const Offer& offer) {
  const auto is_logic = [](Expr node) {
    return node->op == Op::Not || node->op == Op::And || node->op == Op::Or ||
           node->op == Op::Xor || node->op == Op::Select;
  };
  const auto place = [](Tuple& nodes, Expr node) {
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
    return static_cast<std::size_t>(std::ranges::find(nodes, node) - nodes.begin());
  };
  Tests tests;
  for (const Expr node : nodes_reached(component.with_step({offer.takes}), [&](Expr each) {
         return is_logic(each) ? each->operands : Tuple();
       })) {
    if (is_logic(node)) {
      for (const Expr operand : node->operands) {
        if (!component.is_dependent(operand)) place(tests.guards, operand);
      }
      continue;
    }
    if (is_comparison(node->op)) {
      const std::size_t held = component.is_dependent(node[0]) ? 0 : 1;
      if (is_fixed(component, node[held], true) &&
          for_state(component, node[held], offer.record) == node[1 - held]) {
        tests.key_of[node] = place(tests.keys, node[held]);
        continue;
      }
    }
    if (!is_fixed(component, node, true)) return std::nullopt;
    tests.vacancies.push_back(node);
  }
  constexpr std::size_t kMaxTests = 3;
  const std::size_t most = std::max(tests.keys.size(), tests.guards.size());
  return tests.keys.empty() || most > kMaxTests ? std::nullopt : std::optional(tests);
}

// For each key, whether the offered one is below the held one (-1), equal (0) or above (1).
using Order = std::vector<int>;

class Judge {
 public:
  Judge(const Component& component, const Offer& offer, const Tests& tests)
      : component_(&component), takes_(offer.takes), tests_(&tests) {}

  // `takes` with the guards set to the bits of `guards`.
  [[nodiscard]] Expr guarded(unsigned guards) const {
    return substitute(Tuple{takes_},
                      [&](Expr node) {
                        const auto found = std::ranges::find(tests_->guards, node);
                        if (found == tests_->guards.end()) return Expr();
                        return constant_like(node, guards >> (found - tests_->guards.begin()) & 1U);
                      })
        .front();
  }

  // `takes` with the comparisons decided by `order`, and the vacancy tests as at the start or not.
  [[nodiscard]] Expr decided(Expr takes, const Order& order, bool vacant) const {
    Tuple start;
    for (const Expr variable : component_->state()) {
      start.push_back(component_->op().init[variable->variable.index]);
    }
    return substitute(Tuple{takes},
                      [&](Expr node) {
                        if (std::ranges::count(tests_->vacancies, node) > 0) {
                          const Expr at_start = for_state(*component_, node, start);
                          return vacant ? at_start : ~at_start;
                        }
                        const auto key = tests_->key_of.find(node);
                        if (key == tests_->key_of.end()) return Expr();
                        const int rise =
                            order[key->second] * (component_->is_dependent(node[0]) ? 1 : -1);
                        return constant_like(node, node->op == Op::Eq   ? rise == 0
                                                   : node->op == Op::Lt ? rise > 0
                                                                        : rise >= 0);
                      })
        .front();
  }

  [[nodiscard]] std::vector<Order> orders() const {
    std::vector<Order> all = {{}};
    for (std::size_t key = 0; key < tests_->keys.size(); ++key) {
      for (const Order& shorter : std::exchange(all, {})) {
        for (const int side : {-1, 0, 1}) {
          all.push_back(shorter);
          all.back().push_back(side);
        }
      }
    }
    return all;
  }

  // Whether some key decides when it differs, and leaves its ties to the others in the same way.
  [[nodiscard]] bool ranks(Expr takes) const {
    std::vector<Order> open = orders();
    const auto always = [&](std::size_t key, int side, bool outcome) {
      return std::ranges::all_of(open, [&](const Order& order) {
        return order[key] != side || equals(decided(takes, order, false), outcome);
      });
    };
    const std::size_t count = tests_->keys.size();
    for (std::size_t turn = 0; turn < count * count; ++turn) {
      const std::size_t key = turn % count;
      if ((always(key, 1, true) && always(key, -1, false)) ||
          (always(key, 1, false) && always(key, -1, true))) {
        std::erase_if(open, [&](const Order& order) { return order[key] != 0; });
      }
    }
    const Expr on_ties = decided(takes, open.front(), false);
    return on_ties->is_constant() && open.size() < orders().size() &&
           std::ranges::all_of(
               open, [&](const Order& order) { return decided(takes, order, false) == on_ties; });
  }

 private:
  const Component* component_;
  Expr takes_;
  const Tests* tests_;
};

}  // namespace

Match match_best_record(const Component& component) {
  constexpr std::size_t kMaxNodes = 200;
  if (component.dependents().size() > kMaxNodes) return Decline{};
  const Reset reset = split_reset(component);
  const std::optional<Offer> offer = as_offer(reset.rest);
  const std::optional<Tests> tests = offer ? find_tests(component, *offer) : std::nullopt;
  if (!offer || !tests) return Decline{};

  // The guards may only say whether a row offers anything.
  const Judge judge(component, *offer, *tests);
  Expr beats;
  for (unsigned guards = 0; guards < 1U << tests->guards.size(); ++guards) {
    const Expr takes = judge.guarded(guards);
    if (equals(takes, false)) continue;
    if (beats && beats != takes) return Decline{};
    beats = takes;
  }
  if (!beats || !judge.ranks(beats)) return Decline{};
  Expr offers = constant_like(beats, false);
  for (const Order& order : judge.orders()) {
    if (!tests->vacancies.empty() && !equals(judge.decided(beats, order, true), true)) {
      return Decline{};
    }
    if (equals(judge.decided(beats, order, false), true)) {
      offers = judge.decided(offer->takes, order, false);
    }
  }

  // A NaN loses every comparison, so that at the head of a map it would shut out the later rows.
  bool exact = tests->vacancies.empty();
  for (const Expr key : tests->keys) exact &= !is_float(key->type);
  if (tests->keys.size() == 1 && is_float(tests->keys.front()->type)) {
    offers = offers & ~is_nan(for_state(component, tests->keys.front(), offer->record));
  }

  Graph& graph = component.graph();
  Monoid monoid{.family = "extremum",
                .algebra = "keeping the best record",
                .fidelity = exact ? Monoid::Fidelity::Exact : Monoid::Fidelity::Checked};
  if (tests->vacancies.empty()) monoid.domain = Monoid::Domain::Ordinary;
  Tuple map;
  Tuple then;
  for (const Expr variable : component.state()) {
    const int field = add_field(monoid, fmt::format("best_{}", map.size()), variable->type);
    map.push_back(graph.variable(Role::Map, field, variable->type));
    then.push_back(graph.variable(Role::Then, field, variable->type));
  }
  const int flag = add_field(monoid, "offered", Type::Bool);
  const Expr map_offers = graph.variable(Role::Map, flag, Type::Bool);

  const auto wins = [&](const Tuple& held, const Tuple& rival) {
    const auto restated = [&](Expr node) {
      if (std::ranges::count(tests->vacancies, node) > 0) return for_state(component, node, held);
      if (!tests->key_of.contains(node)) return Expr();
      const Expr key = tests->keys[tests->key_of.at(node)];
      Tuple sides = {for_state(component, key, held), for_state(component, key, rival)};
      if (node[0] != key) std::swap(sides[0], sides[1]);
      return rebuild(node, std::move(sides));
    };
    return substitute(Tuple{beats}, restated).front();
  };
  const auto followed_by = [&](const Tuple& rival, Expr rival_offers) {
    Tuple fields = select_each(rival_offers & (~map_offers | wins(map, rival)), rival, map);
    fields.push_back(map_offers | rival_offers);
    return fields;
  };
  monoid.encode = offer->record;
  monoid.encode.push_back(offers);
  monoid.extend = followed_by(offer->record, offers);
  monoid.compose = followed_by(then, graph.variable(Role::Then, flag, Type::Bool));
  monoid.decode = select_each(map_offers & wins(component.state(), map), map, component.state());
  Tuple stored = reset.fresh;
  stored.push_back(constant_like(offers, true));
  return with_reset(std::move(monoid), reset, {.store = stored, .load = map});
}

}  // namespace scanjit::analysis
