// Stages that read each other have to be one family's. A map that holds only for ordinary numbers
// gets a flag, which any other number among its rows, or in a part of it, sets for good.
#include "analysis/transforms/window_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "analysis/algebra/cost.hpp"
#include "analysis/algebra/reset.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/families/families.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/levels.hpp"
#include "analysis/plan/order.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMostMerged = 8;

// The stages that are carried, in sets that do not read each other.
std::vector<std::vector<const Stage*>> separate(const Plan& plan) {
  const StageReads reads = stages_read(plan);
  const auto is_carried = [&](std::size_t stage) {
    return !std::holds_alternative<Unread>(plan.stages[stage].method);
  };
  std::vector<std::size_t> set_of(reads.size());
  std::iota(set_of.begin(), set_of.end(), 0);
  for (std::size_t stage = 0; stage < reads.size(); ++stage) {
    for (const std::size_t read : reads[stage]) {
      if (is_carried(stage))
        std::ranges::replace(set_of, std::size_t{set_of[read]}, std::size_t{set_of[stage]});
    }
  }
  std::map<std::size_t, std::vector<const Stage*>> sets;
  for (std::size_t stage = 0; stage < reads.size(); ++stage) {
    if (is_carried(stage)) sets[set_of[stage]].push_back(&plan.stages[stage]);
  }
  std::vector<std::vector<const Stage*>> listed;
  listed.reserve(sets.size());
  for (auto& [root, stages] : sets) listed.push_back(std::move(stages));
  return listed;
}

Match match_together(const Component& component, const std::vector<const Stage*>& stages) {
  if (stages.size() == 1)
    return stages[0]->monoid() != nullptr ? *stages[0]->monoid() : match_family(component);
  Match match = component.size() <= kMostMerged ? match_union(component) : Decline{};
  if (std::holds_alternative<Monoid>(match)) return match;
  return Decline{fmt::format("the stages of {} read each other, and no one map was found for them",
                             component.names())};
}

// No sum of 2^33 such terms overflows.
double safe_term(Type type) { return std::ldexp(1.0, (type == Type::F32 ? 128 : 1024) - 34); }

// No product of two such numbers overflows the step's narrowest type, nor a sum of a few hundred if
// that is an integer's. None if a negative number would wrap.
std::optional<double> safe_size(const Component& component) {
  double size = 0x1p500;
  for (const Expr node : component.dependents()) {
    if (node->type == Type::F32) size = std::min(size, 0x1p56);
    if (!is_integer(node->type)) continue;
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

  // The doubt is the last of what the map decodes.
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
    if (monoid_.domain != Monoid::Domain::Ordinary) return false;
    const auto is_real = [](const Field& field) { return is_float(field.type); };
    const bool has_reals = std::ranges::any_of(monoid_.fields, is_real);
    const std::optional<double> size = has_reals ? safe_size(component_) : 0x1p500;
    if (!size) return false;
    const auto exceeds = [&](Expr number) {
      const Expr wide = magnitude(cast(Type::F64, number));
      return ~le(wide, constant_like(wide, *size));
    };
    // Maps may hold an infinity on purpose. They cannot reach one without first being too large.
    const auto strays = [&](const Tuple& fields) {
      Expr any = no_;
      for (const Expr field : fields) {
        if (is_float(field->type))
          any = any | (exceeds(field) & (is_finite(field) | is_nan(field)));
      }
      return any;
    };
    Expr by_row = strays(monoid_.encode);
    for (const Expr value : coefficients()) by_row = by_row | exceeds(value);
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

  // The floating-point values that the step takes from the row.
  [[nodiscard]] Tuple coefficients() const {
    Tuple values;
    for (const Expr node : component_.dependents()) {
      for (const Expr operand : node->operands) {
        if (is_float(operand->type) && !component_.is_dependent(operand) &&
            !is_fixed(component_, operand, false))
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

std::variant<WindowMap, Decline> window_map(const Plan& plan) {
  if (const Decline* obstacle = plan.obstacle()) return *obstacle;
  const Operator& op = plan.op;
  std::vector<Stage> stages;
  for (const std::vector<const Stage*>& set : separate(plan)) {
    Stage& stage = stages.emplace_back();
    for (const Stage* part : set)
      std::ranges::copy(part->variables, std::back_inserter(stage.variables));
    std::ranges::sort(stage.variables);
    const Component component(op, stage.variables);
    Match match = match_together(component, set);
    if (auto* monoid = std::get_if<Monoid>(&match))
      match = Guard(component, std::move(*monoid)).guarded();
    if (auto* decline = std::get_if<Decline>(&match)) return std::move(*decline);
    stage.method = std::get<Monoid>(std::move(match));
  }

  Level level;
  for (const Stage& stage : stages) level.stages.push_back(&stage);
  WindowMap map{level.product(), op.graph->constant(Value::of(false))};
  Tuple whole;
  for (const Field& field : op.state)
    whole.push_back(op.graph->variable(Role::State, static_cast<int>(whole.size()), field.type));
  auto decoded = map.monoid.decode.begin();
  for (const Stage& stage : stages) {
    for (const int variable : stage.variables) whole[variable] = *decoded++;
    map.doubt = map.doubt | *decoded++;
    if (stage.rounds()) map.monoid.fidelity = Monoid::Fidelity::Rounded;
  }
  map.monoid.decode = std::move(whole);
  return map;
}

}  // namespace scanjit::analysis
