// A map that holds only for ordinary numbers gets a flag, which any other number among its rows, or
// in a part of it, sets for good.
#include "analysis/algebra/doubt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "analysis/algebra/cost.hpp"
#include "analysis/algebra/reset.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// No sum of 2^33 such terms overflows.
double safe_term(Type type) { return std::ldexp(1.0, (type == Type::F32 ? 128 : 1024) - 34); }

Type narrowest_real(const Component& component) {
  const auto is_narrow = [](Expr node) { return node->type == Type::F32; };
  return std::ranges::any_of(component.dependents(), is_narrow) ? Type::F32 : Type::F64;
}

// No product of two such numbers overflows.
double safe_size(Type type) { return type == Type::F32 ? 0x1p56 : 0x1p500; }

// Whether the step only adds to that variable, and compares and picks it.
bool is_only_added(const Component& component, Expr variable) {
  return std::ranges::all_of(component.dependents(), [&](Expr node) {
    return is_sum(node) || is_comparison(node->op) || node->op == Op::Select ||
           node->op == Op::Variable ||
           std::ranges::count(variables_read(Tuple{node}, Role::State), variable->variable.index) ==
               0;
  });
}

// A little under where the step's narrowest integer wraps. None if a negative number would.
std::optional<double> safe_integer(const Component& component) {
  int bits = 64;
  for (const Expr node : component.dependents()) {
    if (!is_integer(node->type)) continue;
    if (!is_signed_integer(node->type)) return std::nullopt;
    bits = std::min(bits, 8 * size_of(node->type));
  }
  return std::ldexp(0.99, bits - 1);
}

Expr size_of_number(Expr number) { return magnitude(cast(Type::F64, number)); }

class Guard {
 public:
  Guard(const Component& component, Monoid monoid)
      : component_(component),
        graph_(component.graph()),
        monoid_(std::move(monoid)),
        no_(graph_.constant(Value::of(false))),
        doubt_(no_) {}

  Match guarded(bool narrow) && {
    const bool counts_rows = std::ranges::any_of(
        post_order(monoid_.decode), [](Expr node) { return node->op == Op::Gf2Power; });
    const bool is_exact = monoid_.fidelity == Monoid::Fidelity::Exact && !counts_rows;
    if (monoid_.tolerance.any_finite && !split_reset(component_).happens()) {
      make_plain_sum(narrow ? component_.state().front()->type : Type::F64);
    } else if (!is_exact && monoid_.domain != Monoid::Domain::Any && !guard_ordinary()) {
      return Decline{fmt::format("only a check at every seam can tell where the maps of {} hold",
                                 component_.names())};
    }
    monoid_.decode.push_back(doubt_);
    monoid_.extend = substitute(monoid_.compose, Role::Then, monoid_.encode);
    return std::move(monoid_);
  }

 private:
  Expr add_field_of(const char* name, Expr of_row, auto compose) {
    const int field = add_field(monoid_, name, of_row->type);
    const Expr own = graph_.variable(Role::Map, field, of_row->type);
    monoid_.encode.push_back(of_row);
    monoid_.compose.push_back(compose(own, graph_.variable(Role::Then, field, of_row->type)));
    return own;
  }

  // A flag that is set if any row sets it, or any composition of them.
  Expr add_flag(const char* name, Expr by_row, Expr by_composing) {
    return add_field_of(name, by_row, [&](Expr a, Expr b) { return a | b | by_composing; });
  }

  // Its errors are of the loop's own kind, so one number is enough. Infinities and NaNs give the
  // same in any order.
  void make_plain_sum(Type type) {
    const Expr state = component_.state().front();
    const Expr term = step_from(component_, {constant_like(state, -0.0)}).front();
    const Expr sum = graph_.variable(Role::Map, 0, type);
    monoid_.fields = {{"sum", type}};
    monoid_.encode = {cast(type, term)};
    monoid_.compose = {sum + graph_.variable(Role::Then, 0, type)};
    monoid_.decode = {cast(state->type, cast(type, state) + sum)};
    const Expr is_huge = lt(constant_like(term, safe_term(term->type)), magnitude(term));
    doubt_ = add_flag("huge", is_huge & is_finite(term), no_);
  }

  bool guard_ordinary() {
    if (monoid_.domain == Monoid::Domain::Unknown) return false;
    const bool holds_integers =
        std::ranges::none_of(component_.state(), is_float, [](Expr each) { return each->type; });
    if (holds_integers && std::ranges::any_of(monoid_.fields, is_float, &Field::type) &&
        monoid_.family != "declared")
      return guard_wrapping();
    guard_reals();
    return true;
  }

  // These maps add and pick. No value is further from zero than the largest that can be picked, and
  // all that is added.
  bool guard_wrapping() {
    const auto only_picks = [](Expr node) {
      return node->op == Op::Variable || node->op == Op::Select || node->type == Type::Bool;
    };
    const auto adds_or_picks = [&](Expr node) {
      if (is_sum(node)) return component_.is_dependent(node[0]) != component_.is_dependent(node[1]);
      return only_picks(node) || node->op == Op::Cast;
    };
    if (std::ranges::all_of(component_.dependents(), only_picks)) return true;
    if (!std::ranges::all_of(component_.dependents(), adds_or_picks)) return false;
    const std::optional<double> most = safe_integer(component_);
    if (!most) return false;
    Expr added = graph_.constant(Value::of(0.0));
    Expr picked = added;
    const auto larger = [](Expr a, Expr b) { return select(lt(a, b), b, a); };
    const auto pick = [&](Expr value) {
      if (is_integer(value->type) && !component_.is_dependent(value))
        picked = larger(picked, size_of_number(value));
    };
    std::ranges::for_each(component_.step(), pick);
    for (const Expr node : component_.dependents()) {
      for (const Expr operand : node->operands) {
        if (!is_sum(node)) pick(operand);
        if (is_sum(node) && !component_.is_dependent(operand))
          added = added + size_of_number(operand);
      }
    }
    const Expr all_added = add_field_of("added", added, std::plus());
    Expr largest = add_field_of("picked", picked, larger);
    for (const Expr variable : component_.state())
      largest = larger(largest, size_of_number(variable));
    doubt_ = lt(constant_like(largest, *most), largest + all_added);
    return true;
  }

  void guard_reals() {
    const bool takes_nan = monoid_.domain == Monoid::Domain::OrdinaryOrNan;
    const Type narrowest = narrowest_real(component_);
    double size = safe_size(narrowest);
    // Where nothing is multiplied up, modest rows cannot make a large map.
    const bool adds = monoid_.rounds() && monoid_.tolerance.errors == Tolerance::Errors::Largest;
    if (adds) size = std::pow(size, 0.75);
    const auto exceeds = [&](Expr number, double limit) {
      if (number->type == Type::F32)
        limit = std::min<double>(limit, std::numeric_limits<float>::max());
      const Expr most = constant_like(number, limit);
      return takes_nan ? lt(most, magnitude(number)) : ~le(magnitude(number), most);
    };
    // Maps may hold an infinity on purpose. They cannot reach one without first being too large.
    const auto strays = [&](const Tuple& fields) {
      Expr any = no_;
      for (const Expr field : fields) {
        if (is_float(field->type) && !adds)
          any = any | (exceeds(field, size) & (is_finite(field) | is_nan(field)));
      }
      return any;
    };
    Expr by_row = strays(monoid_.encode);
    for (const Expr value : coefficients(adds)) by_row = by_row | exceeds(value, size);
    const Expr by_composing = strays(monoid_.compose);
    // A float underflows long before its map does.
    if (std::ranges::any_of(component_.state(), [](Expr each) { return each->type == Type::F64; }))
      guard_regrowth(1 / size);
    doubt_ = doubt_ | add_flag("strays", by_row, by_composing);
    for (const Expr variable : component_.state()) {
      if (!is_float(variable->type)) continue;
      const double limit =
          adds && is_only_added(component_, variable) ? safe_term(narrowest) : size;
      const Expr init = component_.op().init[variable->variable.index];
      const Expr is_large = exceeds(variable, limit);
      doubt_ = doubt_ |
               (equals(exceeds(init, limit), false) ? is_large : is_large & ~eq(variable, init));
    }
  }

  // The floating-point values that the step takes from the row, or also from parameters.
  [[nodiscard]] Tuple coefficients(bool or_fixed) const {
    Tuple values;
    for (const Expr node : component_.dependents()) {
      for (const Expr operand : node->operands) {
        if (is_float(operand->type) && !component_.is_dependent(operand) &&
            (or_fixed ? !operand->is_constant() : !is_fixed(component_, operand, false)))
          values.push_back(operand);
      }
    }
    return values;
  }

  // A multiplier that has underflowed matters only if other rows can make up for that.
  void guard_regrowth(double least) {
    const Tuple uniform = uniform_fields(monoid_, 1);
    Expr grows = no_;
    Expr fades = no_;
    Expr faded = no_;
    for (std::size_t i = 0; i < uniform.size(); ++i) {
      const auto& [name, type] = monoid_.fields[i];
      if (uniform[i] || !name.starts_with("scale") || name.ends_with("_low") || !is_float(type))
        continue;
      const Expr own = magnitude(monoid_.encode[i]);
      grows = grows | lt(constant_like(own, 1), own);
      fades = fades | lt(own, constant_like(own, least));
      faded = faded | lt(magnitude(monoid_.compose[i]), constant_like(own, least));
    }
    if (grows != no_) doubt_ = add_flag("grows", grows, no_) & add_flag("fades", fades, faded);
  }

  const Component& component_;
  Graph& graph_;
  Monoid monoid_;
  Expr no_;
  Expr doubt_;
};

}  // namespace

Match with_doubt(const Component& component, Monoid monoid, bool narrow) {
  return Guard(component, std::move(monoid)).guarded(narrow);
}

}  // namespace scanjit::analysis
