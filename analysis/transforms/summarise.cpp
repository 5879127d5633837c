// Delays are summarised by a segment's last rows. A level is summarised by its first row, which
// may turn out to be a head, and the maps of the others.
#include "analysis/transforms/summarise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/algebra/sensitivity.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/plan/partition_check.hpp"
#include "analysis/plan/seam.hpp"

namespace scanjit::analysis {
namespace {

using ir::Expr;
using ir::Role;
using ir::Tuple;

Expr zero(const Operator& op, ir::Type type) { return op.graph->constant(ir::Value{type}); }

Tuple state_of(const Operator& op) {
  Tuple state;
  for (const auto& field : op.state)
    state.push_back(op.graph->variable(Role::State, static_cast<int>(state.size()), field.type));
  return state;
}

std::vector<int> indices_of(const Tuple& variables) {
  std::vector<int> indices;
  for (const Expr variable : variables) indices.push_back(variable->variable.index);
  return indices;
}

// An operator that is run only for its final state.
Operator without_outputs(Operator op) {
  op.first = state_at_head(op);
  op.outputs = {{"nothing", ir::Type::Bool}};
  op.emit = {zero(op, ir::Type::Bool)};
  op.keep = {};
  op.declared.reset();
  return op;
}

// The columns that `variables` read, as a head or otherwise.
std::vector<int> columns_read(const Operator& op, const std::vector<int>& variables) {
  const Tuple head = state_at_head(op);
  Tuple roots;
  for (const int variable : variables)
    roots.insert(roots.end(), {op.step[variable], head[variable]});
  return ir::variables_read(roots, Role::Column);
}

// Delays are at level -1.
std::vector<int> variables_at(const Plan& plan, int level) {
  std::vector<int> variables;
  for (const Stage& stage : plan.stages) {
    if (stage.level == level) std::ranges::copy(stage.variables, std::back_inserter(variables));
  }
  return variables;
}

class RoundMaker {
 public:
  RoundMaker(const Plan& plan, int level)
      : plan_(plan),
        op_(plan.op),
        level_(level),
        round_{.summarise = {.op = without_outputs(op_)},
               .apply = {.op = without_outputs(op_)},
               .variables = variables_at(plan, level)},
        read_(columns_read(op_, round_.variables)) {
    start_apply();
  }

  // A segment of `history` rows or fewer leaves some of the old delays in the state. One row more
  // tells it from the longer ones, whose first row here is no head.
  std::optional<Round> for_delays() && {
    round_.width = plan_.history + 1;
    if (!fits(read_.size() * round_.width + 1)) return std::nullopt;
    Operator& summary = round_.summarise.op;
    summary.state = {};
    summary.init = summary.step = *(summary.first = Tuple());

    add_count();
    for (const int column : read_) {
      Tuple cells;
      for (int row = 0; row < round_.width; ++row) cells.push_back(add_cell(type_of(column)));
      for (int row = 0; row + 1 < round_.width; ++row) define(cells[row], cells[row + 1]);
      define(cells.back(), row_value(column));
    }
    round_.summarise.stages = {{indices_of(state_of(summary)), Delay{round_.width}}};
    round_.summarise.history = round_.width;
    if (plan_.levels == 0) round_.agrees = make_partition_check(plan_, Tuple(plan_.stages.size()));
    return std::move(round_);
  }

  std::optional<Round> for_level() && {
    std::size_t size = op_.state.size() + 1 + read_.size() + plan_.stages.size();
    for (const Stage& stage : plan_.stages) {
      if (stage.level == level_) size += 1 + std::get<Monoid>(stage.method).fields.size();
      for (const RestPoint& point : stage.rest_points)
        size += ir::variables_read(Tuple{point.value}, Role::Parameter).size();
    }
    if (!fits(size)) return std::nullopt;

    keep_earlier_stages();
    add_first_row();
    for (const Stage& stage : plan_.stages) {
      if (stage.level == level_) add_maps(stage);
    }
    if (level_ + 1 == plan_.levels) add_check();
    round_.summarise.levels = level_ + 1;
    round_.summarise.history = plan_.history;
    round_.summarise.seam = make_seam_check(round_.summarise);
    return std::move(round_);
  }

 private:
  static bool fits(std::size_t variables) { return variables <= ir::StateSet().size(); }

  [[nodiscard]] ir::Type type_of(int column) const { return op_.columns[column].type; }
  [[nodiscard]] Expr row_value(int column) const {
    return op_.graph->variable(Role::Column, column, type_of(column));
  }

  // The step of the round's own variables, over the columns that they read.
  void start_apply() {
    Operator& apply = round_.apply.op;
    apply.columns = {};
    Tuple columns(op_.columns.size());
    for (const int column : read_) columns[column] = add_column(type_of(column));
    const Tuple step = ir::substitute(op_.step, Role::Column, columns);
    const Tuple head = ir::substitute(state_at_head(op_), Role::Column, columns);
    apply.step = state_of(op_);
    Tuple& first = apply.first.emplace(op_.init);
    for (const int variable : round_.variables) {
      apply.step[variable] = step[variable];
      first[variable] = head[variable];
    }
  }

  Expr add_column(ir::Type type) {
    auto& columns = round_.apply.op.columns;
    columns.push_back({fmt::format("summary {}", columns.size()), type});
    return op_.graph->variable(Role::Column, static_cast<int>(columns.size()) - 1, type);
  }

  // No variable of the operator's own has a space in its name.
  Expr add_variable(ir::Type type) {
    Operator& summary = round_.summarise.op;
    summary.state.push_back({fmt::format("summary {}", summary.state.size()), type});
    for (Tuple* function : {&summary.init, &summary.step, &summary.first.value()})
      function->push_back(zero(op_, type));
    return op_.graph->variable(Role::State, static_cast<int>(summary.state.size()) - 1, type);
  }

  Expr add_cell(ir::Type type) {
    const Expr cell = add_variable(type);
    round_.cells.push_back(cell->variable.index);
    return cell;
  }

  void define(Expr variable, Expr step) {
    Operator& summary = round_.summarise.op;
    summary.step[variable->variable.index] = step;
    summary.first.value()[variable->variable.index] =
        ir::substitute({&step, 1}, Role::State, summary.init).front();
  }

  // It is a delay: `width` rows take it to `width` from any value.
  Expr add_count() {
    const Expr count = add_variable(ir::Type::U32);
    round_.count = count->variable.index;
    const Expr width = constant_like(count, round_.width);
    define(count, select(lt(count, width), count + constant_like(count, 1), width));
    return count;
  }

  void add_stage(const Tuple& variables, Monoid monoid) {
    // What these stages predict is checked where the partition ends.
    monoid.fidelity = Monoid::Fidelity::Exact;
    round_.summarise.stages.push_back({indices_of(variables), std::move(monoid), level_});
  }

  // The maps read earlier levels and delays. The other variables stay only for their names.
  void keep_earlier_stages() {
    Operator& summary = round_.summarise.op;
    for (const Stage& stage : plan_.stages) {
      if (stage.level < level_) {
        round_.summarise.stages.push_back(stage);
        round_.reads_state = true;
        continue;
      }
      round_.summarise.stages.push_back({stage.variables, Unread{}});
      for (const int i : stage.variables)
        summary.step[i] = summary.first.value()[i] = zero(op_, op_.state[i].type);
    }
  }

  // A kernel steps over a segment's first row and makes maps only of later ones. So this map, and
  // those below, need only be right once there has been a row.
  void add_first_row() {
    Tuple variables{add_count()};
    had_row_ = ~eq(variables[0], zero(op_, ir::Type::U32));
    for (const int column : read_) {
      const Expr cell = variables.emplace_back(add_cell(type_of(column)));
      define(cell, select(had_row_, cell, row_value(column)));
    }
    add_stage(variables, {.family = "first row", .decode = variables});
  }

  // The state is a map, so a map acts on it by composition.
  void add_maps(const Stage& stage) {
    const auto& monoid = std::get<Monoid>(stage.method);
    Tuple held;
    Tuple columns;
    Tuple next;
    for (const auto& field : monoid.fields) {
      next.push_back(op_.graph->variable(Role::Map, static_cast<int>(next.size()), field.type));
      held.push_back(add_cell(field.type));
      columns.push_back(add_column(field.type));
    }
    const Expr has_map = add_cell(ir::Type::Bool);
    decode_after_first_row(stage, ir::substitute(monoid.decode, Role::Map, columns),
                           add_column(ir::Type::Bool));

    const Tuple step =
        select_each(has_map, ir::substitute(monoid.extend, Role::Map, held), monoid.encode);
    for (std::size_t i = 0; i < held.size(); ++i) define(held[i], step[i]);
    define(has_map, had_row_);

    const Tuple composed =
        ir::substitute(ir::substitute(monoid.compose, Role::Map, held), Role::Then, next);
    Tuple decode = select_each(has_map, composed, next);
    decode.push_back(op_.graph->constant(ir::Value::of(true)));
    held.push_back(has_map);
    add_stage(held, {.family = monoid.family,
                     .fields = monoid.fields,
                     .encode = monoid.encode,
                     .extend = monoid.extend,
                     .compose = monoid.compose,
                     .decode = std::move(decode)});
  }

  void decode_after_first_row(const Stage& stage, const Tuple& decode, Expr has_map) {
    for (Tuple* state : {&round_.apply.op.step, &round_.apply.op.first.value()}) {
      const Tuple decoded = ir::substitute(decode, Role::State, *state);
      for (std::size_t i = 0; const int variable : stage.variables)
        (*state)[variable] = select(has_map, decoded[i++], (*state)[variable]);
    }
  }

  // The check is given nothing but the summary, so that holds all that it reads.
  void add_check() {
    Tuple terms;
    for (const Stage& stage : plan_.stages) terms.push_back(add_largest_term(stage));
    const Tuple check{make_partition_check(plan_, terms)};
    Tuple columns(op_.parameters.size());
    for (const int index : ir::variables_read(check, Role::Parameter)) {
      const Expr value = op_.graph->variable(Role::Parameter, index, op_.parameters[index].type);
      const Expr cell = add_cell(value->type);
      columns[index] = add_column(value->type);
      define(cell, value);
      add_stage({cell}, {.family = "parameter", .decode = {value}});
    }
    round_.agrees = ir::substitute(check, Role::Parameter, columns).front();
  }

  // The column with the largest term that a row has added. It fades as the step forgets, or else
  // one large row would hide any error after it.
  Expr add_largest_term(const Stage& stage) {
    if (stage.monoid() == nullptr || stage.monoid()->tolerance.terms.empty()) return {};
    constexpr ir::Type kWide = ir::Type::F64;
    Expr term = zero(op_, kWide);
    for (const Expr value : stage.monoid()->tolerance.terms)
      term = larger_if_finite(term, magnitude(cast(kWide, value)));
    Expr fade = constant_like(term, 1);
    if (const Expr gain = gain_of(Component(op_, stage.variables)))
      fade = call(ir::Op::Fmin, cast(kWide, gain), fade);

    const auto map = [&](Role role) {
      return Tuple{op_.graph->variable(role, 0, kWide), op_.graph->variable(role, 1, kWide)};
    };
    const auto apply = [](const Tuple& then, Expr before) {
      return larger_if_finite(before * then[0], then[1]);
    };
    const auto after = [&](const Tuple& then) {
      return Tuple{map(Role::Map)[0] * then[0], apply(then, map(Role::Map)[1])};
    };
    const Expr largest = add_cell(kWide);
    define(largest, select(had_row_, apply({fade, term}, largest), largest));
    add_stage({largest}, {.family = "largest term",
                          .fields = {{"fade", kWide}, {"largest", kWide}},
                          .encode = {fade, term},
                          .extend = after({fade, term}),
                          .compose = after(map(Role::Then)),
                          .decode = {apply(map(Role::Map), largest)}});
    return add_column(kWide);
  }

  const Plan& plan_;
  const Operator& op_;
  int level_;
  Round round_;
  std::vector<int> read_;  // The operator's columns that are the summary's first.
  Expr had_row_;
};

}  // namespace

Plan carrying_everything(const Plan& plan) {
  const auto is_unread = [](const Stage& stage) {
    return std::holds_alternative<Unread>(stage.method);
  };
  if (std::ranges::none_of(plan.stages, is_unread)) return plan;
  Operator op = plan.op;
  // The outputs stay, since they decide how closely a state has to agree.
  std::ranges::copy(op.state, std::back_inserter(op.outputs));
  std::ranges::copy(state_of(op), std::back_inserter(op.emit));
  return make_plan(std::move(op), true);
}

std::vector<Round> make_rounds(const Plan& plan) {
  if (plan.obstacle() != nullptr) return {};
  std::vector<Round> rounds;
  for (int level = plan.history > 0 ? -1 : 0; level < plan.levels; ++level) {
    RoundMaker maker(plan, level);
    std::optional<Round> round =
        level < 0 ? std::move(maker).for_delays() : std::move(maker).for_level();
    if (!round) return {};
    rounds.push_back(std::move(*round));
  }
  return rounds;
}

}  // namespace scanjit::analysis
