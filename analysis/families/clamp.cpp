// A line between two bounds, followed by another, is again a line between two bounds: the lines
// compose, and the later map carries the earlier one's bounds along as it would a state.
#include "analysis/families/clamp.hpp"

#include <array>
#include <optional>
#include <unordered_map>
#include <utility>

#include "analysis/algebra/blame.hpp"
#include "analysis/algebra/extremes.hpp"
#include "analysis/algebra/reset.hpp"
#include "analysis/algebra/wide.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// `clamp(scale * s + offset, low, high)`, where `low <= high`. A part with no words is left out.
struct Clamp {
  Element scale{};
  Element offset{};
  Element low{};
  Element high{};
};

constexpr std::array<std::pair<Element Clamp::*, const char*>, 4> kParts = {{
    {&Clamp::scale, "scale"},
    {&Clamp::offset, "offset"},
    {&Clamp::low, "low"},
    {&Clamp::high, "high"},
}};

bool can_reverse(const Clamp& map) {
  return !map.scale.empty() && Ranges().of(map.scale[0]).low < 0;
}

class Algebra {
 public:
  explicit Algebra(const Wide& wide)
      : wide_(wide),
        neutral_{wide.constant(1), wide.constant(-0.0), wide.infinity(false), wide.infinity(true)} {
  }

  [[nodiscard]] Element part(const Clamp& map, Element Clamp::* which) const {
    return (map.*which).empty() ? neutral_.*which : map.*which;
  }

  [[nodiscard]] Element sum(const Element& a, const Element& b) const {
    return a.empty() ? b : b.empty() ? a : wide_.sum(a, b);
  }

  // `reverses` says that the scale of `then` may be negative.
  [[nodiscard]] Clamp compose(Clamp map, const Clamp& then, bool reverses) const {
    if (!then.scale.empty()) {
      map.scale = map.scale.empty() ? then.scale : wide_.product(then.scale, map.scale);
      if (!map.offset.empty()) map.offset = scaled(then.scale, map.offset);
    }
    map.offset = sum(map.offset, then.offset);
    if (reverses && !(map.low.empty() && map.high.empty())) {
      const Expr negative = lt(sign_of(then.scale), constant_like(then.scale[0], 0));
      const Element low = part(map, &Clamp::low);
      const Element high = part(map, &Clamp::high);
      map.low = select_each(negative, high, low);
      map.high = select_each(negative, low, high);
    }
    map.low = map.low.empty() ? then.low : apply(then, map.low);
    map.high = map.high.empty() ? then.high : apply(then, map.high);
    return map;
  }

  [[nodiscard]] Element apply(const Clamp& map, Element value) const {
    if (!map.scale.empty()) value = scaled(map.scale, value);
    value = sum(value, map.offset);
    if (!map.low.empty()) value = wide_.extreme(true, value, map.low);
    return map.high.empty() ? value : wide_.extreme(false, value, map.high);
  }

  [[nodiscard]] Clamp choose(Expr condition, Clamp a, const Clamp& b) const {
    for (const auto& [which, name] : kParts) {
      if (a.*which != b.*which) a.*which = select_each(condition, part(a, which), part(b, which));
    }
    return a;
  }

 private:
  static Expr sign_of(const Element& a) { return call(Op::Copysign, constant_like(a[0], 1), a[0]); }

  // No scale makes an absent bound finite, and none that overflowed moves a zero.
  [[nodiscard]] Element scaled(const Element& scale, const Element& value) const {
    Element product = wide_.product(scale, value);
    product[0] =
        select(is_nan(product[0]) & ~is_nan(scale[0]), sign_of(scale) * value[0], product[0]);
    return product;
  }

  Wide wide_;
  Clamp neutral_;
};

// Reads each value as a line through an earlier one, its base, so that `t - leak * t` is one line
// even if `t` has been bounded.
class Reader {
 public:
  Reader(const Component& component, const Extremes& extremes, const Wide& wide)
      : component_(&component), extremes_(&extremes), wide_(wide), algebra_(wide) {}

  bool read(Expr node) {
    const std::optional<Line> line = line_of(node);
    if (line) lines_[node] = *line;
    return line.has_value();
  }

  // The node as a function of the variable.
  [[nodiscard]] Clamp of(Expr node) const {
    if (!component_->is_dependent(node)) {
      return {.low = wide_.embed(node), .high = wide_.embed(node)};
    }
    const auto& [base, map] = lines_.at(node);
    return algebra_.compose(bases_.at(base), map, can_reverse(map));
  }

 private:
  struct Line {
    Expr base;
    Clamp map;  // Without bounds.
  };

  Line as_base(Expr node, Clamp map) {
    bases_[node] = std::move(map);
    return {node, {}};
  }

  std::optional<Line> line_of(Expr node) {
    if (const auto found = extremes_->by_node.find(node); found != extremes_->by_node.end()) {
      auto [larger, value, bound] = found->second;
      if (component_->is_dependent(bound)) std::swap(value, bound);
      if (component_->is_dependent(bound)) return std::nullopt;
      Clamp limit;
      (larger ? limit.low : limit.high) = wide_.embed(bound);
      return as_base(node, algebra_.compose(of(value), limit, false));
    }
    switch (node->op) {
      case Op::Variable: return as_base(node, {});
      case Op::Cast: return lines_.at(node[0]);
      case Op::Select: return choose(node);
      case Op::Neg: return scaled(node[0], wide_.constant(-1));
      case Op::Add: return sum(term(node[0], false), term(node[1], false));
      case Op::Sub: return sum(term(node[0], false), term(node[1], true));
      case Op::Mul: return product(node[0], node[1]);
      case Op::Fma: {
        const std::optional<Line> first = product(node[0], node[1]);
        return first ? sum(*first, term(node[2], false)) : std::nullopt;
      }
      case Op::Div:
        if (!is_float(node->type) || component_->is_dependent(node[1])) return std::nullopt;
        return scaled(node[0], wide_.quotient(wide_.constant(1), node[1]));
      case Op::Shl:
        if (component_->is_dependent(node[1])) return std::nullopt;
        return product(node[0], constant_like(node, 1) << node[1]);
      default: return std::nullopt;
    }
  }

  Line choose(Expr node) {
    if (lines_.contains(node[1]) && lines_.contains(node[2])) {
      const Line& a = lines_.at(node[1]);
      const Line& b = lines_.at(node[2]);
      if (a.base == b.base) return {a.base, algebra_.choose(node[0], a.map, b.map)};
    }
    return as_base(node, algebra_.choose(node[0], of(node[1]), of(node[2])));
  }

  // A coefficient is a line with no base.
  [[nodiscard]] Line term(Expr node, bool negated) const {
    if (component_->is_dependent(node)) {
      return negated ? scaled(node, wide_.constant(-1)) : lines_.at(node);
    }
    return {{}, {.offset = negated ? Wide::negated(wide_.embed(node)) : wide_.embed(node)}};
  }

  [[nodiscard]] Line scaled(Expr node, const Element& factor) const {
    const auto& [base, map] = lines_.at(node);
    return {base,
            {.scale = map.scale.empty() ? factor : wide_.product(factor, map.scale),
             .offset = map.offset.empty() ? Element() : wide_.product(factor, map.offset)}};
  }

  [[nodiscard]] std::optional<Line> product(Expr a, Expr b) const {
    if (component_->is_dependent(a)) std::swap(a, b);
    if (component_->is_dependent(a)) return std::nullopt;
    if (component_->is_dependent(b)) return scaled(b, wide_.embed(a));
    return Line{{}, {.offset = wide_.product(wide_.embed(a), wide_.embed(b))}};
  }

  [[nodiscard]] std::optional<Line> sum(Line a, Line b) const {
    if (!a.base) std::swap(a, b);
    if (b.base) {
      if (a.base != b.base) return std::nullopt;
      a.map.scale = wide_.normalised(
          wide_.sum(algebra_.part(a.map, &Clamp::scale), algebra_.part(b.map, &Clamp::scale)));
    }
    a.map.offset = algebra_.sum(a.map.offset, b.map.offset);
    return a;
  }

  const Component* component_;
  const Extremes* extremes_;
  Wide wide_;
  Algebra algebra_;
  std::unordered_map<Expr, Line> lines_;
  std::unordered_map<Expr, Clamp> bases_;
};

Monoid clamp_monoid(const Reset& reset, const Clamp& row, const Wide& wide) {
  const Algebra algebra(wide);
  const bool reverses = can_reverse(row);
  const Clamp shape = algebra.compose(row, row, reverses);
  Monoid monoid{.family = "clamp", .algebra = wide.name(), .fidelity = wide.fidelity()};
  if (row.scale.empty()) monoid.domain = Monoid::Domain::Ordinary;
  Clamp map;
  Clamp then;
  for (const auto& [which, name] : kParts) {
    for (std::size_t word = 0; word < (shape.*which).size(); ++word) {
      const int field = add_field(monoid, std::string(name) + (word == 0 ? "" : "_low"), Type::F64);
      (map.*which).push_back(reset.rest.graph().variable(Role::Map, field, Type::F64));
      (then.*which).push_back(reset.rest.graph().variable(Role::Then, field, Type::F64));
    }
  }
  const auto pack = [&](const Clamp& clamp) {
    Tuple fields;
    for (const auto& [which, name] : kParts) {
      if ((shape.*which).empty()) continue;
      for (const Expr word : algebra.part(clamp, which)) fields.push_back(word);
    }
    return fields;
  };
  monoid.encode = pack(row);
  Clamp extended = algebra.compose(map, row, reverses);
  Clamp composed = algebra.compose(map, then, reverses);
  if (!composed.scale.empty()) composed.scale = wide.normalised(composed.scale);
  if (!row.scale.empty() && !is_fixed(reset.rest, row.scale[0], false)) {
    for (Clamp* each : {&extended, &composed}) each->scale = wide.flushed(each->scale);
  }
  monoid.extend = pack(extended);
  monoid.compose = pack(composed);

  const Expr state = reset.rest.state().front();
  Element next = algebra.apply(map, wide.embed(state));
  // Once the bounds have met, the line no longer matters, and it may have overflowed.
  if (!wide.for_floats() && !map.scale.empty() && !map.low.empty() && !map.high.empty()) {
    next = select_each(wide.less(map.low, map.high), next, map.low);
  }
  monoid.decode = {wide.project(next, state->type)};
  if (!reset.happens()) return monoid;

  const Element fresh = wide.embed(reset.fresh.front());
  const Element unused(wide.words());
  return with_reset(std::move(monoid), reset,
                    {.store = pack({unused, unused, fresh, fresh}),
                     .load = {wide.project(map.low.empty() ? map.high : map.low, state->type)}});
}

}  // namespace

Match match_clamp(const Component& component) {
  if (component.size() != 1) return Decline{};
  const Reset reset = split_reset(component);
  const auto found = find_extremes(reset.rest);
  if (const auto* decline = std::get_if<Decline>(&found)) return *decline;
  const auto& extremes = std::get<Extremes>(found);
  const Wide wide(component, extremes.only_picks);
  Reader reader(extremes.component, extremes, wide);
  for (const Expr node : extremes.values) {
    if (!reader.read(node)) return blame(component, node);
  }
  const Clamp row = reader.of(extremes.component.step().front());
  if (row.low.empty() && row.high.empty()) return Decline{};
  return clamp_monoid(reset, row, wide);
}

}  // namespace scanjit::analysis
