// A map that holds only for ordinary numbers gets a flag, which any other number among its rows, or
// in a part of it, sets for good.
#include "analysis/algebra/doubt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

// No product of two such numbers overflows the step's narrowest type, nor a sum of a few hundred if
// that is an integer's. None if a negative number would wrap.
std::optional<double> safe_size(const Component& component, bool rounds) {
  double size = 0x1p500;
  for (const Expr node : component.dependents()) {
    if (node->type == Type::F32) size = std::min(size, 0x1p56);
    if (!is_integer(node->type) || rounds) continue;
    if (!is_signed_integer(node->type) || size_of(node->type) < 4) return std::nullopt;
    size = std::min(size, std::ldexp(1.0, 8 * size_of(node->type) - 9));
  }
  return size;
}

class Guard {
 public:
  Guard(const Component& component, Monoid monoid)
      : component_(component),
        graph_(component.graph()),
        monoid_(std::move(monoid)),
        no_(graph_.constant(Value::of(false))),
        doubt_(no_) {}

  Match guarded() && {
    const bool counts_rows = std::ranges::any_of(
        post_order(monoid_.decode), [](Expr node) { return node->op == Op::Gf2Power; });
    const bool is_exact = monoid_.fidelity == Monoid::Fidelity::Exact && !counts_rows;
    if (monoid_.tolerance.any_finite && !split_reset(component_).happens()) {
      make_plain_sum();
    } else if (!is_exact && monoid_.domain != Monoid::Domain::Any && !guard_ordinary()) {
      return Decline{fmt::format("only a check at every seam can tell where the maps of {} hold",
                                 component_.names())};
    }
    monoid_.decode.push_back(doubt_);
    monoid_.extend = substitute(monoid_.compose, Role::Then, monoid_.encode);
    return std::move(monoid_);
  }

 private:
  // A flag that is set if any row sets it, or any composition of them.
  Expr add_flag(const char* name, Expr by_row, Expr by_composing) {
    const int field = add_field(monoid_, name, Type::Bool);
    const Expr flag = graph_.variable(Role::Map, field, Type::Bool);
    monoid_.encode.push_back(by_row);
    monoid_.compose.push_back(flag | graph_.variable(Role::Then, field, Type::Bool) | by_composing);
    return flag;
  }

  // Its errors are of the loop's own kind, so a double is enough. Infinities and NaNs give the same
  // in any order.
  void make_plain_sum() {
    const Expr state = component_.state().front();
    const Expr term = step_from(component_, {constant_like(state, -0.0)}).front();
    const Expr sum = graph_.variable(Role::Map, 0, Type::F64);
    monoid_.fields = {{"sum", Type::F64}};
    monoid_.encode = {cast(Type::F64, term)};
    monoid_.compose = {sum + graph_.variable(Role::Then, 0, Type::F64)};
    monoid_.decode = {cast(state->type, cast(Type::F64, state) + sum)};
    const Expr is_huge = lt(constant_like(term, safe_term(term->type)), magnitude(term));
    doubt_ = add_flag("huge", is_huge & is_finite(term), no_);
  }

  bool guard_ordinary() {
    if (monoid_.domain == Monoid::Domain::Unknown) return false;
    const bool takes_nan = monoid_.domain == Monoid::Domain::OrdinaryOrNan;
    const auto is_real = [](const Field& field) { return is_float(field.type); };
    const bool has_reals = std::ranges::any_of(monoid_.fields, is_real);
    std::optional<double> size = has_reals ? safe_size(component_, monoid_.rounds()) : 0x1p500;
    if (!size) return false;
    // Where nothing is multiplied up, modest rows cannot make a large map.
    const bool adds = monoid_.rounds() && monoid_.tolerance.errors == Tolerance::Errors::Largest;
    if (adds) size = std::pow(*size, 0.75);
    const auto exceeds = [&](Expr number) {
      const Expr wide = magnitude(cast(Type::F64, number));
      const Expr most = constant_like(wide, *size);
      return takes_nan ? lt(most, wide) : ~le(wide, most);
    };
    // Maps may hold an infinity on purpose. They cannot reach one without first being too large.
    const auto strays = [&](const Tuple& fields) {
      Expr any = no_;
      for (const Expr field : fields) {
        if (is_float(field->type) && !adds)
          any = any | (exceeds(field) & (is_finite(field) | is_nan(field)));
      }
      return any;
    };
    Expr by_row = strays(monoid_.encode);
    for (const Expr value : coefficients(adds)) by_row = by_row | exceeds(value);
    const Expr by_composing = strays(monoid_.compose);
    guard_regrowth(1 / *size);
    doubt_ = doubt_ | add_flag("strays", by_row, by_composing);
    for (const Expr variable : component_.state()) {
      const Expr init = component_.op().init[variable->variable.index];
      if (is_float(variable->type)) doubt_ = doubt_ | (exceeds(variable) & ~eq(variable, init));
      if (is_integer(variable->type) && has_reals) doubt_ = doubt_ | exceeds(variable);
    }
    return true;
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

Match with_doubt(const Component& component, Monoid monoid) {
  return Guard(component, std::move(monoid)).guarded();
}

}  // namespace scanjit::analysis
