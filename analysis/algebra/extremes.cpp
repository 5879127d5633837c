// `a < b ? u : v` is the larger of `u` and `v` when `u - v` is a positive multiple of `b - a`. That
// one rule reads `std::max`, `s > x ? s - x : 0` and `s > cap - x ? cap : s + x` alike.
#include "analysis/algebra/extremes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "analysis/algebra/blame.hpp"
#include "analysis/algebra/linear_form.hpp"
#include "analysis/facts/pruner.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/terms.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Whether `test ? u : v` is the larger of the two, if it is either that or the smaller.
std::optional<bool> picks_larger(Expr test, Expr u, Expr v) {
  if (test->op != Op::Lt && test->op != Op::Le) return std::nullopt;
  Terms margin = difference(test[1], test[0]);
  const Terms gain = difference(u, v);
  const std::optional<long double> ratio = gain.ratio_to(margin);
  if (!ratio) return std::nullopt;
  if (!is_float(u->type)) {
    // The test holds from a margin of 1, and the gain has to change sign between 0 and 1.
    if (test->op == Op::Le) ++margin.constant;
    const long double root = margin.constant - gain.constant / *ratio;
    return root >= 0 && root <= 1 ? std::optional(*ratio > 0) : std::nullopt;
  }
  // A `float` state may be tested against 0.1 and set to 0.1f.
  const long double slack = u->type == Type::F32 ? 0x1p-24 * std::abs(gain.constant) : 0;
  const bool meet = std::abs(gain.constant - *ratio * margin.constant) <= slack;
  return meet ? std::optional(*ratio > 0) : std::nullopt;
}

// An unsigned sum that is below one of its terms has wrapped, so `t < s ? MAX : t` is `min(t,
// MAX)`.
std::optional<Extreme> saturated_sum(Expr node) {
  const Expr test = node[0];
  const Expr sum = node[2];
  const bool saturates = is_integer(node->type) && !is_signed_integer(node->type) &&
                         sum->op == Op::Add && equals(node[1], -1) && test->op == Op::Lt &&
                         test[0] == sum && std::ranges::count(sum->operands, test[1]) > 0;
  return saturates ? std::optional(Extreme{false, sum, node[1]}) : std::nullopt;
}

class Finder {
 public:
  explicit Finder(const Component& component) : found{component}, component_(&component) {}

  // The node, or one that is easier to read. Its operands come first.
  Expr visit(Expr node) {
    if (!component_->is_dependent(node)) return node;
    if (const Expr easier = restated(node)) node = easier;
    return classified(node);
  }

  Extremes found;
  bool rearranged = false;

 private:
  Expr classified(Expr node) {
    if (!component_->is_dependent(node) || found.by_node.contains(node)) return node;
    std::optional<Extreme> extreme;
    if (node->op == Op::Fmin || node->op == Op::Fmax) {
      extreme = {node->op == Op::Fmax, node[0], node[1]};
    } else if (node->op == Op::Select && component_->is_dependent(node[0])) {
      if (const auto larger = picks_larger(node[0], node[1], node[2])) {
        extreme = {*larger, node[1], node[2]};
      }
      if (!extreme) extreme = saturated_sum(node);
      if (!extreme) extreme = outer_bound(node, 1);
      if (!extreme) extreme = outer_bound(node, 2);
      if (!extreme) extreme = guarded_count(node, 1);
      if (!extreme) extreme = guarded_count(node, 2);
    }
    if (extreme) found.by_node[node] = *extreme;
    return node;
  }

  Expr restated(Expr node) {
    constexpr int kDepth = 4;
    if (node->op == Op::Cast && node[0]->type == Type::Bool) {
      return select(node[0], constant_like(node, 1), constant_like(node, 0));
    }
    if (node->op == Op::Cast && node[0]->op == Op::Select &&
        !component_->is_dependent(node[0][1]) && !component_->is_dependent(node[0][2])) {
      return select(node[0][0], cast(node->type, node[0][1]), cast(node->type, node[0][2]));
    }
    if (node->op == Op::Select) {
      const Expr nested = one_test_at_a_time(node);
      return nested ? nested : bounded_magnitude(node);
    }
    if (node->operands.size() != 2 || !component_->is_dependent(node[0]) ||
        !component_->is_dependent(node[1])) {
      return {};
    }
    if (node->op == Op::Mul) {
      const std::size_t mask = node[0]->op == Op::Select && node[0][1]->is_constant() ? 0 : 1;
      const Expr gate = node[mask];
      if (gate->op != Op::Select || !gate[1]->is_constant() || !gate[2]->is_constant()) return {};
      return select(gate[0], node[1 - mask] * gate[1], node[1 - mask] * gate[2]);
    }
    if (!is_sum(node) || dependent_atoms(Terms::of(node)).size() <= 1) return {};
    const Expr spread =
        distributed(Terms::of(node), is_float(node->type) ? Type::F64 : Type::I64, kDepth);
    rearranged |= bool(spread);
    return spread ? cast(node->type, spread) : Expr();
  }

  // `t >= low && t <= high ? t : rest`, as nested selects.
  Expr one_test_at_a_time(Expr node) {
    const Expr test = node[0];
    if ((test->op != Op::And && test->op != Op::Or) || !component_->is_dependent(test)) return {};
    const auto branch = [&](bool first, bool second) {
      const bool taken = test->op == Op::And ? first && second : first || second;
      const Expr value = pruner_.under(test[0], first, node[taken ? 1 : 2]);
      return first == (test->op == Op::And) ? pruner_.under(test[1], second, value) : value;
    };
    const auto given = [&](bool first) {
      return classified(select(test[1], branch(first, true), branch(first, false)));
    };
    const Expr if_true = given(true);
    return select(test[0], if_true, given(false));
  }

  // `abs(t) > limit ? copysign(limit, t) : t`, as a clamp.
  Expr bounded_magnitude(Expr node) {
    const Expr test = node[0];
    const Expr cut = node[1];
    const Expr value = node[2];
    if ((test->op != Op::Lt && test->op != Op::Le) || component_->is_dependent(test[0]) ||
        test[0]->type != node->type) {
      return {};
    }
    const Expr limit = test[0];
    const Expr zero = constant_like(value, 0);
    const auto with_sign = [&](Expr size) {
      return std::array{select(lt(value, zero), -size, size), select(lt(zero, value), size, -size),
                        select(le(zero, value), size, -size)};
    };
    const bool floats = is_float(node->type);
    const bool tests_magnitude = std::ranges::count(with_sign(value), test[1]) > 0 ||
                                 (floats && test[1] == call(Op::Fabs, value));
    const bool keeps_sign = std::ranges::count(with_sign(limit), cut) > 0 ||
                            (floats && cut == call(Op::Copysign, limit, value));
    if (!tests_magnitude || !keeps_sign) return {};
    const Expr floored = classified(select(lt(value, -limit), -limit, value));
    return select(lt(limit, value), limit, floored);
  }

  [[nodiscard]] Tuple dependent_atoms(const Terms& terms) const {
    Tuple atoms;
    for (const auto& [atom, multiple] : terms.multiples) {
      if (component_->is_dependent(atom)) atoms.push_back(atom);
    }
    return atoms;
  }

  // Moves a sum into the branches of its terms, if that leaves one dependent term in each:
  // `s - min(s, demand)` is `max(0, s - demand)`. Otherwise null.
  Expr distributed(Terms terms, Type type, int depth) {  // NOLINT(misc-no-recursion)
    const Tuple atoms = dependent_atoms(terms);
    if (atoms.size() <= 1) return written(terms, type, atoms.empty() ? Expr() : atoms.front());
    const Expr latest = atoms.back();
    const auto known = found.by_node.find(latest);
    const bool plain = known == found.by_node.end();
    if (depth == 0 || (plain && latest->op != Op::Select)) return {};
    const Extreme branches = plain ? Extreme{false, latest[1], latest[2]} : known->second;
    const long double multiple = terms.multiples.extract(latest).mapped();
    const Expr a = distributed(terms.plus(Terms::of(branches.a), multiple), type, depth - 1);
    const Expr b = distributed(terms.plus(Terms::of(branches.b), multiple), type, depth - 1);
    if (!a || !b) return {};
    if (plain) return classified(select(latest[0], a, b));
    const bool larger = branches.larger == (multiple > 0);
    const Expr node = select(larger ? lt(a, b) : lt(b, a), b, a);
    if (a != b) found.by_node[node] = {larger, a, b};
    return node;
  }

  // The sum starts from its dependent atom, so that a map adds the others without rounding.
  [[nodiscard]] Expr written(const Terms& terms, Type type, Expr first) const {
    Graph& graph = component_->graph();
    const auto term = [&](Expr atom) {
      return signed_product(graph.constant(type, static_cast<double>(terms.multiples.at(atom))),
                            cast(type, atom));
    };
    const Expr constant = graph.constant(type, static_cast<double>(terms.constant));
    Expr sum = !first ? constant : terms.constant == 0 ? term(first) : term(first) + constant;
    for (const auto& [atom, multiple] : terms.multiples) {
      if (atom != first) sum = equals(sum, 0) ? term(atom) : signed_sum(sum, term(atom));
    }
    return sum;
  }

  // `t < low ? low : min(t, high)` is `max(low, min(t, high))` while `low <= high`. Where that
  // fails an integer seam fails too, and a float bound becomes NaN so that its seam does.
  [[nodiscard]] std::optional<Extreme> outer_bound(Expr node, std::size_t side) const {
    Expr bound = node[side];
    const Expr rest = node[3 - side];
    const auto inner = found.by_node.find(rest->op == Op::Cast ? rest[0] : rest);
    if (component_->is_dependent(bound) || inner == found.by_node.end()) return std::nullopt;
    auto [inner_larger, value, other] = inner->second;
    if (component_->is_dependent(other)) std::swap(value, other);
    if (component_->is_dependent(other)) return std::nullopt;
    const std::optional<bool> larger =
        side == 1 ? picks_larger(node[0], bound, value) : picks_larger(node[0], value, bound);
    if (larger != !inner_larger) return std::nullopt;
    if (is_float(bound->type)) {
      const Expr own = cast(Type::F64, bound);
      other = cast(Type::F64, other);
      bound = select(inner_larger ? le(other, own) : le(own, other), bound,
                     constant_like(bound, std::numeric_limits<double>::quiet_NaN()));
    }
    return Extreme{!inner_larger, bound, rest};
  }

  // `s < limit ? s + 1 : s` is `min(s + 1, limit)` for a counter that never passes its limit.
  [[nodiscard]] std::optional<Extreme> guarded_count(Expr node, std::size_t side) {
    const Expr test = node[0];
    if (!is_integer(node->type) || !is_comparison(test->op) || !is_integer(test[0]->type)) {
      return std::nullopt;
    }
    const std::size_t counter = component_->is_dependent(test[0]) ? 0 : 1;
    const Expr kept = node[3 - side];
    const Terms stride = difference(node[side], kept);
    const Terms lead = difference(kept, test[counter]);
    if (!stride.multiples.empty() || std::abs(stride.constant) != 1 || !lead.multiples.empty() ||
        !is_fixed(*component_, test[1 - counter], false)) {
      return std::nullopt;
    }
    const bool up = stride.constant > 0;
    const bool moves_below = (counter == 0) == (side == 1);
    if (test->op == Op::Eq ? side == 1 : moves_below != up) return std::nullopt;
    const bool moves_at_limit = test->op != Op::Eq && (test->op == Op::Le) == (side == 1);
    const Expr tested = cast(Type::I64, test[1 - counter]);
    const auto excess = static_cast<double>(lead.constant + (moves_at_limit ? stride.constant : 0));
    const Expr limit = tested + constant_like(tested, excess);
    if (limit->is_constant()) {
      if (!ranges_) ranges_ = Ranges::from_start(component_->op());
      const Interval reach = ranges_->of(test[counter]);
      const long double end = Interval::of(limit->value).low - lead.constant;
      // A reach that ends only where its type does, as after `s = hold_time`, tells nothing.
      const Interval any = Interval::of(test[counter]->type);
      if (up ? end < reach.high && reach.high < any.high : any.low < reach.low && reach.low < end) {
        return std::nullopt;
      }
    }
    return Extreme{!up, node[side], limit};
  }

  const Component* component_;
  std::optional<Ranges> ranges_;
  Pruner pruner_;
};

bool converts(Expr node) {
  return node->op == Op::Cast && is_float(node[0]->type) != is_float(node->type);
}

}  // namespace

std::variant<Extremes, Decline> find_extremes(const Component& component) {
  constexpr std::size_t kMaxNodes = 2000;
  const bool floats = is_float(component.state().front()->type);
  const bool one_kind = std::ranges::all_of(component.state(), [&](Expr variable) {
    return floats ? is_float(variable->type) : is_integer(variable->type);
  });
  if (!one_kind || component.dependents().size() > kMaxNodes) return Decline{};

  Finder finder(component);
  Extremes& found = finder.found;
  found.component = component.with_step(rewrite(component, [&](Expr node, Tuple operands) {
    return finder.visit(rebuild(node, std::move(operands)));
  }));
  if (found.by_node.empty()) return Decline{};
  found.values = nodes_reached(found.component, [&](Expr node) {
    const auto extreme = found.by_node.find(node);
    return extreme == found.by_node.end() ? node->operands
                                          : Tuple{extreme->second.a, extreme->second.b};
  });
  for (const Expr node : found.values) {
    const bool branches = node->op == Op::Select && component.is_dependent(node[0]);
    if (branches ? !found.by_node.contains(node) : converts(node)) return blame(component, node);
  }
  found.only_picks = !finder.rearranged && std::ranges::all_of(found.values, [&](Expr node) {
    return node->op == Op::Variable || node->op == Op::Select || node->op == Op::Cast ||
           found.by_node.contains(node);
  });
  return std::move(found);
}

}  // namespace scanjit::analysis
