// One row is differentiated as a whole, with its head and its end, so that no kernel has a case for
// `init`, `first`, a mode or a final state.
#include "analysis/transforms/adjoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/print.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/transforms/adjoint_map.hpp"
#include "analysis/transforms/edit.hpp"
#include "analysis/transforms/pullback.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Tuple joined(Tuple first, const Tuple& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The variables that `roots` read, with those that the `step` of each reads in turn.
std::vector<int> reached(Tuple roots, Role role, const auto& step) {
  std::set<int> found;
  while (!roots.empty()) {
    for (const int index : variables_read(std::exchange(roots, {}), role)) {
      if (found.insert(index).second) roots.push_back(step(index));
    }
  }
  return {found.begin(), found.end()};
}

void clear_all_but(const std::vector<int>& kept, Tuple& state) {
  for (int index = 0; index < std::ssize(state); ++index) {
    if (!std::ranges::binary_search(kept, index)) state[index] = constant_like(state[index], 0);
  }
}

class Differentiator {
 public:
  explicit Differentiator(Bound& bound) : bound_(bound), op_(bound.plan.op) {
    for (int index = 0; const auto& [name, type] : op_.state)
      state_.push_back(op_.graph->variable(Role::State, index++, type));
    for (int index = 0; const BoundColumn& input : bound_.inputs)
      given_.emplace_back(input.slot, op_.graph->variable(Role::Column, index++, input.slot.type));
    for (int index = 0; const Slot& slot : bound_.signature.scalars)
      given_.emplace_back(slot, op_.graph->variable(Role::Parameter, index++, slot.type));
    for (const BoundColumn& output : bound_.outputs) subjects_.push_back(subject_of(output.slot));
  }

  void differentiate_row() {
    Tuple varied = subjects_;
    std::ranges::copy_if(state_, std::back_inserter(varied),
                         [](Expr variable) { return is_float(variable->type); });
    const Pullback pull(*op_.source, row(), varied);
    Adjoint& adjoint = bound_.adjoint.emplace();
    const auto gradients = pull(seeds(own_variables(), false), false);
    bound_.emit = results(gradients);
    adjoint.variables = reached(bound_.emit, Role::Adjoint,
                                [&](int index) { return of(gradients, state_[index]); });
    for (const int index : adjoint.variables) adjoint.step.push_back(of(gradients, state_[index]));
    const auto step_wide = [&](const Tuple& after, bool seeded) {
      Tuple all(state_.size());
      for (std::size_t i = 0; i < after.size(); ++i) all[adjoint.variables[i]] = after[i];
      auto wide = pull(seeds(all, true, seeded), true);
      Tuple before;
      for (const int index : adjoint.variables) before.push_back(wide[state_[index]]);
      return before;
    };
    adjoint.map = adjoint_map(*op_.graph, adjoint.variables.size(), step_wide);
    adjoint.recalled = reached(joined(bound_.emit, adjoint.step), Role::State,
                               [&](int index) { return op_.step[index]; });
  }

  // A segment with no rows shows its initial state, and passes on the one that it was given.
  void differentiate_empty() {
    const Tuple roots = joined(bound_.given, substitute(op_.emit, Role::State, bound_.initial));
    Tuple seeds(roots.size());
    for_each_seed([&](std::size_t root, const Slot& slot, Expr seed) {
      if (slot.is_per_segment()) seeds[root] = seed;
    });
    bound_.empty = results(Pullback(*op_.source, roots, subjects_)(seeds, false));
  }

 private:
  [[nodiscard]] Expr edge(Adjoint::Edge edge) const {
    return op_.graph->variable(Role::Edge, static_cast<int>(edge), Type::Bool);
  }

  // The variable whose gradient a slot takes.
  [[nodiscard]] Expr subject_of(const Slot& gradient) const {
    const auto is_subject = [&](const auto& each) {
      return each.first.role == gradient.subject() && each.first.index == gradient.index;
    };
    return std::ranges::find_if(given_, is_subject)->second;
  }

  // The state after a row, and then its outputs.
  [[nodiscard]] Tuple row() const {
    const Expr head = edge(Adjoint::Edge::Head);
    const Tuple& step = bound_.plan.written_step.empty() ? op_.step : bound_.plan.written_step;
    const Tuple before = select_each(head, bound_.initial, state_);
    const Tuple after =
        op_.first ? select_each(head, bound_.start, step) : substitute(step, Role::State, before);
    return joined(after,
                  substitute(op_.emit, Role::State, bound_.signature.exclusive ? before : after));
  }

  void for_each_seed(const auto& visit) const {
    for (const auto& [slot, seed] : given_) {
      if (slot.role == Slot::Role::FinalGradient) visit(slot.index, slot, seed);
      if (slot.role == Slot::Role::OutputGradient) visit(state_.size() + slot.index, slot, seed);
    }
  }

  [[nodiscard]] Tuple own_variables() const {
    Tuple variables;
    for (const Expr each : state_) {
      variables.push_back(is_float(each->type)
                              ? op_.graph->variable(Role::Adjoint, each->variable.index, each->type)
                              : Expr());
    }
    return variables;
  }

  // For `row()`, from the gradients of the state after it, which a segment's last row ignores.
  [[nodiscard]] Tuple seeds(Tuple after, bool wide, bool seeded = true) const {
    const Expr last = edge(Adjoint::Edge::Last);
    for (Expr& each : after) each = each ? select(last, constant_like(each, 0), each) : each;
    after.resize(state_.size() + op_.emit.size());
    if (!seeded) return after;
    for_each_seed([&](std::size_t root, const Slot& slot, Expr seed) {
      if (wide) seed = cast(Type::F64, seed);
      Expr& own = after[root];
      own = slot.is_per_segment() ? select(last, seed, own ? own : constant_like(seed, 0)) : seed;
    });
    return after;
  }

  static Expr of(const Pullback::Gradients& gradients, Expr variable) {
    const auto found = gradients.find(variable);
    return found != gradients.end() ? found->second : constant_like(variable, 0);
  }

  [[nodiscard]] Tuple results(const Pullback::Gradients& gradients) const {
    Tuple values;
    for (const BoundColumn& output : bound_.outputs)
      values.push_back(cast(output.slot.type, of(gradients, subjects_[values.size()])));
    return values;
  }

  Bound& bound_;
  const Operator& op_;
  Tuple state_;
  std::vector<std::pair<Slot, Expr>> given_;  // Each slot that is read, with its variable.
  Tuple subjects_;                            // Of each of the bound outputs.
};

// Every floating-point output has a gradient, and every such input and parameter gets one.
Signature whole_signature(const Operator& op) {
  Signature signature = Signature::ordinary(op);
  signature.backward = true;
  std::erase_if(signature.columns,
                [](const Slot& slot) { return slot.is_written() && !is_float(slot.type); });
  for (Slot& slot : signature.columns) {
    if (slot.is_written()) slot.role = Slot::Role::OutputGradient;
  }
  const auto add = [&](Slot::Role role, const auto& fields) {
    for (int index = 0; index < std::ssize(fields); ++index) {
      if (is_float(fields[index].type))
        signature.columns.push_back({role, index, fields[index].type});
    }
  };
  add(Slot::Role::InputGradient, op.columns);
  add(Slot::Role::ParameterGradient, op.parameters);
  return signature;
}

}  // namespace

void check_differentiable(const Operator& op) {
  const auto refuse = [&](const std::string& message) {
    throw Refusal({{Severity::Error, "no-gradient", message, op.source->locate({})}});
  };
  if (op.keep) refuse("an operator with 'keep' has no gradient");
  if (op.is_large())
    refuse(fmt::format("for a gradient, a state may have {} scalars, not {}", kMaxScalars,
                       op.state.size()));
}

void differentiate(Bound& bound) {
  Differentiator differentiator(bound);
  differentiator.differentiate_row();
  differentiator.differentiate_empty();
  for (Tuple* state : {&bound.plan.op.step, &bound.start})
    clear_all_but(bound.adjoint.value().recalled, *state);
}

Operator recalling(Operator op, const std::vector<int>& variables) {
  clear_all_but(variables, op.step);
  if (op.first) clear_all_but(variables, *op.first);
  return op;
}

std::string describe_adjoint(const Plan& plan) {
  check_differentiable(plan.op);
  Bound bound = bind(plan, whole_signature(plan.op));
  if (bound.outputs.empty() || !bound.signature.has(&Slot::is_seed))
    return "There is no gradient, which takes a floating-point output, and such an input or "
           "parameter.";
  differentiate(bound);
  const Operator& op = bound.plan.op;
  const Adjoint& adjoint = bound.adjoint.value();
  const auto name = [&](Variable variable) -> std::string {
    const int index = variable.index;
    switch (variable.role) {
      case Role::State: return "state." + op.state[index].name;
      case Role::Adjoint: return "d_state." + op.state[index].name;
      case Role::Column: return bound.inputs[index].name;
      case Role::Edge: return index == static_cast<int>(Adjoint::Edge::Head) ? "head" : "last";
      default: return op.parameters[index].name;
    }
  };
  const Printed printed = print(joined(bound.emit, adjoint.step), Dialect::Readable, name);
  std::vector<std::string> lines{
      "// The adjoint: each row, from a segment's `last` to its `head`. `state` is the one before "
      "the",
      "// row, and `d_` marks a gradient. This is affine in `d_state`, so it always has a monoid."};
  lines.insert(lines.end(), printed.statements.begin(), printed.statements.end());
  auto result = printed.results.begin();
  for (const BoundColumn& output : bound.outputs) {
    const bool sums = output.slot.role == Slot::Role::ParameterGradient;
    lines.push_back(fmt::format("{} {}= {};", output.name, sums ? "+" : "", *result++));
  }
  std::vector<std::string> members;
  for (const int index : adjoint.variables)
    members.push_back(fmt::format(".{} = {}", op.state[index].name, *result++));
  if (!members.empty())
    lines.push_back(fmt::format("d_state = {{{}}};", fmt::join(members, ",\n           ")));
  return fmt::to_string(fmt::join(lines, "\n"));
}

Operator summing(const Operator& like, Type type) {
  Operator op{.graph = like.graph,
              .source = like.source,
              .columns = {{"term", Type::F64}},
              .outputs = {{"sum", type}}};
  const Expr sum = add_variable(op, "sum", op.graph->constant(Type::F64, 0), {});
  op.step = {sum + op.graph->variable(Role::Column, 0, Type::F64)};
  op.emit = {cast(type, sum)};
  return op;
}

}  // namespace scanjit::analysis
