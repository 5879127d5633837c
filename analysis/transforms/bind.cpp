// Rewrites a plan's functions; it never analyses again, so a signature cannot lose a monoid.
#include "analysis/transforms/bind.hpp"

#include <algorithm>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/closeness.hpp"
#include "analysis/transforms/nulls.hpp"

namespace scanjit::analysis {
namespace {

using ir::Expr;
using ir::Role;
using ir::Tuple;

// What takes the place of each of the operator's own Column and Parameter variables.
struct Replacements {
  Tuple columns;
  Tuple parameters;

  void apply(Tuple& function) const {
    function = ir::substitute(function, [&](Expr node) {
      return node->is(Role::Column)      ? columns[node->variable.index]
             : node->is(Role::Parameter) ? parameters[node->variable.index]
                                         : Expr();
    });
  }

  void apply(Expr& function) const {
    if (!function) return;
    Tuple one{function};
    apply(one);
    function = one.front();
  }
};

// `compose` and `decode` have no row to read a segment's parameters from. A map never spans two
// segments, so it can carry those that they need.
void bind_monoid(Monoid& monoid, const Operator& op, Replacements replacements) {
  for (Tuple* function :
       {&monoid.encode, &monoid.extend, &monoid.shortcut, &monoid.tolerance.terms})
    replacements.apply(*function);
  Tuple both = monoid.compose;
  both.insert(both.end(), monoid.decode.begin(), monoid.decode.end());
  Tuple carried;
  for (const int index : ir::variables_read(both, Role::Parameter)) {
    Expr& value = replacements.parameters[index];
    if (!value->is(Role::Column)) continue;
    monoid.encode.push_back(value);
    value = op.graph->variable(Role::Map, add_field(monoid, op.parameters[index].name, value->type),
                               value->type);
    carried.push_back(value);
  }
  replacements.apply(monoid.compose);
  replacements.apply(monoid.decode);
  for (Tuple* function : {&monoid.extend, &monoid.compose})
    function->insert(function->end(), carried.begin(), carried.end());
}

class Binder {
 public:
  Binder(Plan plan, Signature signature)
      : bound_{.plan = std::move(plan), .signature = std::move(signature)},
        op_(bound_.plan.op),
        replacements_{Tuple(op_.columns.size()), Tuple(op_.parameters.size())},
        valid_(op_.columns.size(), truth(true)),
        given_(bound_.given = Tuple(op_.state.size())),
        started_(truth(bound_.signature.has_initial_state())) {}

  Bound bind() && {
    for (int position = 0; const Slot& slot : bound_.signature.columns) {
      auto& columns = slot.is_written()                   ? bound_.outputs
                      : slot.role == Slot::Role::Snapshot ? bound_.snapshots
                                                          : bound_.inputs;
      if (!slot.is_written()) read(slot, Role::Column, columns.size());
      columns.push_back({name_of(slot), slot, position++});
    }
    std::vector<Parameter> scalars;
    for (const Slot& slot : bound_.signature.scalars) {
      read(slot, Role::Parameter, scalars.size());
      scalars.push_back({name_of(slot), slot.type});
    }
    present_ = apply_validity(op_, valid_, replacements_.parameters, replacements_.columns);
    add_lags();
    if (bound_.signature.has_final_state()) expect_lifts();
    carry_parameters_to_seams();
    replace_variables();
    op_.parameters = std::move(scalars);
    bind_start();
    if (bound_.signature.backward) return std::move(bound_);
    bind_outputs();
    const Tuple& written_step = bound_.plan.written_step;
    bound_.in_place = step_in_place(op_, written_step.empty() ? op_.step : written_step);
    bound_.emit_in_place = bound_.emit;
    return std::move(bound_);
  }

 private:
  Expr truth(bool value) { return op_.graph->constant(ir::Value::of(value)); }

  [[nodiscard]] std::string name_of(const Slot& slot) const {
    switch (slot.role) {
      case Slot::Role::Input: return op_.columns[slot.index].name;
      case Slot::Role::Parameter: return op_.parameters[slot.index].name;
      case Slot::Role::Output: return op_.outputs[slot.index].name;
      case Slot::Role::InputGradient: return "d_" + op_.columns[slot.index].name;
      case Slot::Role::ParameterGradient: return "d_" + op_.parameters[slot.index].name;
      case Slot::Role::OutputGradient: return "d_" + op_.outputs[slot.index].name;
      case Slot::Role::InitialGradient:
      case Slot::Role::FinalGradient: return "d_" + op_.state[slot.index].name;
      case Slot::Role::Snapshot:
      case Slot::Role::NewSnapshot:
      case Slot::Role::InitialState:
      case Slot::Role::FinalState: return op_.state[slot.index].name;
      case Slot::Role::InitialStarted:
      case Slot::Role::FinalStarted: return "started";
      case Slot::Role::Validity: return op_.columns[slot.index].name + "_valid";
      case Slot::Role::NullFlag: return "null";
      case Slot::Role::PresentFlag: return "present";
      case Slot::Role::Key:
      case Slot::Role::HeadFlag: break;
    }
    return "key";
  }

  // Notes which variable of the bound functions holds a slot's value.
  void read(const Slot& slot, Role role, std::size_t index) {
    const Expr variable = op_.graph->variable(role, static_cast<int>(index), slot.type);
    if (slot.role == Slot::Role::Input) replacements_.columns[slot.index] = variable;
    if (slot.role == Slot::Role::Parameter) replacements_.parameters[slot.index] = variable;
    if (slot.role == Slot::Role::InitialState) given_[slot.index] = variable;
    if (slot.role == Slot::Role::InitialStarted) started_ = variable;
    if (slot.role == Slot::Role::Validity) valid_[slot.index] = variable;
  }

  void add_lags() {
    for (std::size_t index = op_.columns.size() - op_.lags.size(); const Lag& lag : op_.lags) {
      const auto earlier = [&](Expr node) {
        if (!node->is(Role::Column) || bound_.inputs[node->variable.index].slot.is_per_segment())
          return Expr();
        BoundColumn lagged = bound_.inputs[node->variable.index];
        lagged.lag = lag.rows;
        bound_.inputs.push_back(std::move(lagged));
        return op_.graph->variable(Role::Column, static_cast<int>(bound_.inputs.size()) - 1,
                                   node->type);
      };
      replacements_.columns[index++] =
          ir::substitute(Tuple{replacements_.columns[lag.column]}, earlier).front();
    }
  }

  // The rows of a later run may lift the state that this one hands on.
  void expect_lifts() {
    bound_.plan.seam.harmless = bound_.plan.seam.lifts = {};
    for (Stage& stage : bound_.plan.stages) {
      for (RestPoint& point : stage.rest_points) point.lifts = {};
    }
  }

  // A seam has no row to read a segment's parameters from, so magnitudes carry those that it needs.
  // Until they have been tracked, nothing that depends on them agrees.
  void carry_parameters_to_seams() {
    SeamCheck& seam = bound_.plan.seam;
    if (!seam.agrees) return;
    const auto carried = [&](Expr value) {
      seam.magnitudes.push_back(value->type);
      seam.track.push_back(value);
      return op_.graph->variable(Role::Magnitude, static_cast<int>(seam.track.size()) - 1,
                                 value->type);
    };
    Tuple parameters(op_.parameters.size());
    Expr tracked;
    for (const int index : ir::variables_read(Tuple{seam.agrees}, Role::Parameter)) {
      if (!replacements_.parameters[index]->is(Role::Column)) continue;
      parameters[index] =
          carried(op_.graph->variable(Role::Parameter, index, op_.parameters[index].type));
      if (!tracked) tracked = carried(truth(true));
    }
    const auto carry = [&](Expr& test) {
      if (!test) return;
      const Expr changed = ir::substitute(Tuple{test}, Role::Parameter, parameters).front();
      if (changed != test) test = changed & tracked;
    };
    carry(seam.agrees);
    carry(seam.harmless);
    std::ranges::for_each(seam.stages, carry);
  }

  void replace_variables() {
    SeamCheck& seam = bound_.plan.seam;
    Tuple& written_step = bound_.plan.written_step;
    for (Tuple* function : {&op_.init, &op_.step, &op_.emit, &seam.track, &written_step})
      replacements_.apply(*function);
    if (op_.first) replacements_.apply(*op_.first);
    replacements_.apply(op_.keep);
    for (Shift& shift : op_.shifts) replacements_.apply(shift.rows);
    for (Expr* function : {&seam.agrees, &seam.harmless, &seam.lifts})
      replacements_.apply(*function);
    for (Expr& agrees : seam.stages) replacements_.apply(agrees);
    if (auto& window = bound_.plan.window) {
      for (Expr* function : {&window->width, &window->position}) replacements_.apply(*function);
    }
    for (Stage& stage : bound_.plan.stages) {
      if (auto* monoid = std::get_if<Monoid>(&stage.method)) {
        monoid->decode = decode_at_rest(op_, stage);
        bind_monoid(*monoid, op_, replacements_);
      }
      if (auto* clock = std::get_if<Clock>(&stage.method)) replacements_.apply(clock->values);
      stage.rest_points.clear();
    }
  }

  // Null unless the operator itself knows whether it has had a row that counts.
  [[nodiscard]] Expr seen(Role role) const {
    return op_.gaps && op_.gaps->seen ? op_.graph->variable(role, *op_.gaps->seen, ir::Type::Bool)
                                      : Expr();
  }

  void bind_start() {
    if (const Expr variable = seen(Role::State)) given_[variable->variable.index] = truth(true);
    for (std::size_t i = 0; i < given_.size(); ++i) {
      if (!given_[i]) given_[i] = op_.init[i];
    }
    bound_.initial = select_each(started_, given_, op_.init);
    bound_.start =
        select_each(started_, ir::substitute(op_.step, Role::State, given_), state_at_head(op_));
  }

  void bind_outputs() {
    const Tuple without_rows = ir::substitute(op_.emit, Role::State, bound_.initial);
    const auto add = [&](Expr after_row, Expr if_empty) {
      bound_.emit.push_back(after_row);
      bound_.empty.push_back(if_empty);
    };
    for (const BoundColumn& output : bound_.outputs) {
      const Slot& slot = output.slot;
      if (slot.role == Slot::Role::Output) {
        add(op_.emit[slot.index], without_rows[slot.index]);
      } else if (slot.role == Slot::Role::FinalState) {
        add(op_.graph->variable(Role::After, slot.index, slot.type), given_[slot.index]);
      } else if (slot.role == Slot::Role::NewSnapshot) {
        add(op_.graph->variable(Role::State, slot.index, slot.type), given_[slot.index]);
      } else if (slot.role == Slot::Role::NullFlag) {
        op_.nullable ? add(op_.emit.back(), without_rows.back()) : add(truth(false), truth(false));
      } else if (slot.role == Slot::Role::PresentFlag) {
        add(present_, truth(false));
      } else {
        add(seen(Role::After) ? seen(Role::After) : truth(true), started_);
      }
    }
  }

  Bound bound_;
  Operator& op_;
  Replacements replacements_;
  Tuple valid_;   // Of each column.
  Expr present_;  // Whether a row is not missing.
  Tuple& given_;  // The state that a segment is given,
  Expr started_;  // and whether it goes on from that.
};

}  // namespace

Tuple Bound::row() const {
  const Operator& op = plan.op;
  Tuple roots = op.step;
  roots.insert(roots.end(), emit.begin(), emit.end());
  if (op.first) roots.insert(roots.end(), op.first->begin(), op.first->end());
  if (op.keep) roots.push_back(op.keep);
  return roots;
}

Tuple Bound::row_in_place() const {
  Tuple roots = in_place.roots();
  roots.insert(roots.end(), emit_in_place.begin(), emit_in_place.end());
  if (plan.op.keep) roots.push_back(plan.op.keep);
  return roots;
}

Bound bind(Plan plan, Signature signature) {
  return Binder(std::move(plan), std::move(signature)).bind();
}

}  // namespace scanjit::analysis
