// Finds the condition under which a step reads no state, wherever in the step it is tested.
#include "analysis/algebra/reset.hpp"

#include <unordered_map>
#include <utility>

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// One expression as `when ? fresh : rest`. `fresh` is null if `when` is the constant false.
struct Split {
  Expr when;
  Expr fresh;
  Expr rest;
};

// Several expressions, which reset when all of them do.
struct JointSplit {
  Expr when;
  Tuple fresh;
  Tuple rest;
};

class Splitter {
 public:
  explicit Splitter(const Component& component)
      : component_(&component), yes_(component.graph().constant(Value::of(true))) {
    for (const Expr node : component.dependents()) splits_[node] = split(node);
  }

  [[nodiscard]] JointSplit join(const Tuple& nodes) const {
    JointSplit joint{yes_, {}, {}};
    for (const Expr node : nodes) joint.when = joint.when & of(node).when;
    for (const Expr node : nodes) {
      const Split part = of(node);
      if (!equals(joint.when, false)) joint.fresh.push_back(part.fresh);
      // A part that can reset while the others go on has to keep both of its cases.
      joint.rest.push_back(part.when == joint.when ? part.rest : node);
    }
    return joint;
  }

 private:
  [[nodiscard]] Split of(Expr node) const {
    return component_->is_dependent(node) ? splits_.at(node) : Split{yes_, node, node};
  }

  [[nodiscard]] Split split(Expr node) const {
    if (node->op == Op::Variable) return {~yes_, {}, node};
    if (node->op == Op::Select && !component_->is_dependent(node[0])) {
      return choose(node[0], of(node[1]), of(node[2]));
    }
    JointSplit joint = join(node->operands);
    return {joint.when, joint.fresh.empty() ? Expr() : rebuild(node, std::move(joint.fresh)),
            rebuild(node, std::move(joint.rest))};
  }

  [[nodiscard]] Split choose(Expr condition, const Split& a, const Split& b) const {
    Split result{select(condition, a.when, b.when), a.fresh ? a.fresh : b.fresh,
                 a.when == yes_ ? b.rest : a.rest};
    if (a.fresh && b.fresh) result.fresh = select(condition, a.fresh, b.fresh);
    if (a.when != yes_ && b.when != yes_) result.rest = select(condition, a.rest, b.rest);
    return result;
  }

  const Component* component_;
  Expr yes_;
  std::unordered_map<Expr, Split> splits_;
};

}  // namespace

Reset split_reset(const Component& component) {
  auto [when, fresh, rest] = Splitter(component).join(component.step());
  return {when, std::move(fresh), component.with_step(std::move(rest))};
}

Monoid with_reset(Monoid monoid, const Reset& reset, const HeldState& held) {
  if (!reset.happens()) return monoid;
  Graph& graph = reset.rest.graph();
  const int flag = add_field(monoid, "reset", Type::Bool);
  const Expr map_resets = graph.variable(Role::Map, flag, Type::Bool);
  const Expr then_resets = graph.variable(Role::Then, flag, Type::Bool);

  for (int i = 0; i < flag; ++i) {
    const Expr stored = held.store[i];
    if (!stored) continue;
    monoid.encode[i] = select(reset.when, stored, monoid.encode[i]);
    monoid.extend[i] = select(reset.when, stored, monoid.extend[i]);
    monoid.compose[i] =
        select(then_resets, graph.variable(Role::Then, i, stored->type), monoid.compose[i]);
  }
  monoid.encode.push_back(reset.when);
  monoid.extend.push_back(map_resets | reset.when);
  monoid.compose.push_back(map_resets | then_resets);
  for (std::size_t i = 0; i < monoid.decode.size(); ++i) {
    monoid.decode[i] = select(map_resets, held.load[i], monoid.decode[i]);
  }
  return monoid;
}

}  // namespace scanjit::analysis
