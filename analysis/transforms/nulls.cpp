// `first` becomes part of the step, since a segment's first row may be missing.
#include "analysis/transforms/nulls.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/transforms/edit.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr null_of(Graph& graph, Type type) {
  return graph.constant(type, is_float(type) ? std::numeric_limits<double>::quiet_NaN() : 0);
}

Expr add_column(Operator& op, std::string name, Type type) {
  op.columns.push_back({std::move(name), type});
  return op.graph->variable(Role::Column, static_cast<int>(op.columns.size()) - 1, type);
}

// A variable with the last `value` that a row had where `present` held.
Expr add_last(Operator& op, std::string name, Expr present, Expr value, Expr init) {
  while (std::ranges::count(op.state, name, &Field::name) > 0) name += '_';
  const Expr last = add_variable(op, std::move(name), init, {});
  op.step.back() = select(present, value, last);
  return last;
}

// What makes a row missing, by column.
struct Reads {
  explicit Reads(const Operator& op) : counts(op.columns.size()), fills(counts.size()) {
    Tuple roots = op.step;
    for (const Tuple& more : {shown_by(op), state_at_head(op)})
      roots.insert(roots.end(), more.begin(), more.end());
    for (const Expr node : post_order(roots)) {
      if (node->is(Role::Column)) counts[node->variable.index] = true;
      if (node->op == Op::Select && node[0]->is(Role::Column) && is_float(node->type) &&
          node[2]->reads.none() && variables_read(Tuple{node[2]}, Role::Column).empty())
        fills[node[0]->variable.index].push_back(node[2]);
    }
    // An operator that only counts rows has its inputs to say which.
    if (std::ranges::count(counts, true) == 0) counts.flip();
  }

  std::vector<bool> counts;  // Whether a null in it does.
  std::vector<Tuple> fills;  // For a lag's flag, the fixed values that take the lag's place.
};

class Skipper {
 public:
  Skipper(const Plan& plan, Missing missing) : op_(plan.op), missing_(missing) {
    auto written = std::make_shared<Operator>(op_);
    const bool uses_declared = std::ranges::any_of(plan.stages, [](const Stage& stage) {
      return stage.monoid() != nullptr && stage.monoid()->family == "declared";
    });
    if (!uses_declared) written->declared.reset();
    op_.declared.reset();
    op_.first.reset();
    op_.gaps = {written, static_cast<int>(op_.columns.size()), {}, op_.state.size()};
    present_ = add_column(op_, "present", Type::Bool);
  }

  Operator take() && {
    Gaps& gaps = op_.gaps.value();
    const bool repeats = missing_ >= Missing::Last;
    const std::size_t written = op_.state.size();
    if (repeats) repeat(Role::Column, op_.columns);
    const bool repeats_inputs = op_.state.size() > written;
    if (missing_ != Missing::LastOfRun) gaps.own_state = op_.state.size();
    if (missing_ == Missing::LastExclusive) repeat(Role::State, gaps.written->state);
    if (missing_ != Missing::Null || gaps.written->first) {
      seen_ = add_flag("seen");
      gaps.seen = seen_->variable.index;
    }
    std::ranges::copy(guarded(gaps.written->step), op_.step.begin());
    if (op_.keep) op_.keep = op_.keep & present_;

    Expr shows = repeats ? seen_ : present_;
    if (missing_ == Missing::LastExclusive) shows = present_ | seen_;
    if (missing_ == Missing::LastOfRun && repeats_inputs) shows = add_flag("seen_in_run");
    make_null_where(op_, ~shows);
    if (op_.state.size() > written) op_.state_argument.clear();
    return std::move(op_);
  }

 private:
  [[nodiscard]] Tuple guarded(Tuple step) const {
    const Operator& written = *op_.gaps.value().written;
    if (written.first) step = select_each(seen_, std::move(step), *written.first);
    for (int index = 0; Expr & value : step)
      value = select(present_, value, op_.graph->variable(Role::State, index++, value->type));
    return step;
  }

  Expr add_flag(std::string name) {
    const Expr flag = add_variable(op_, std::move(name), constant_like(present_, false), {});
    op_.step.back() = flag | present_;
    return flag;
  }

  // Has `emit` read the last values of those variables that a row had.
  void repeat(Role role, const std::vector<Field>& fields) {
    Tuple repeated(std::max(op_.columns.size(), op_.state.size()));
    for (const int index : variables_read(op_.gaps.value().written->emit, role)) {
      const Expr own = op_.graph->variable(role, index, fields[index].type);
      const Expr last =
          add_last(op_, "last_" + fields[index].name, present_, own, constant_like(own, 0));
      repeated[index] = missing_ == Missing::LastExclusive ? select(present_, own, last) : last;
    }
    op_.emit = substitute(op_.emit, role, repeated);
  }

  Operator op_;
  Missing missing_;
  Expr present_;
  Expr seen_;
};

}  // namespace

Operator skipping_rows(const Plan& plan, Missing missing) { return Skipper(plan, missing).take(); }

Plan plan_with_gaps(const Plan& plan, Missing missing) {
  Plan made = make_plan(skipping_rows(plan, missing));
  if (!plan.written_step.empty()) {
    Plan as_written = plan;
    as_written.op.step = plan.written_step;
    made.written_step = skipping_rows(as_written, missing).step;
  }
  return made;
}

Expr apply_validity(const Operator& op, const Tuple& valid, const Tuple& parameters,
                    Tuple& columns) {
  const Operator& written = op.gaps ? *op.gaps->written : op;
  const Reads reads(written);
  Expr present = op.graph->constant(Value::of(true));
  for (int index = 0; index < std::ssize(written.columns); ++index) {
    Expr& value = columns[index];
    if (!value) continue;
    Expr has_value = is_float(value->type) ? valid[index] & ~is_nan(value) : valid[index];
    const auto shift = std::ranges::find(op.shifts, index, &Shift::value);
    if (shift != op.shifts.end()) {
      Expr is_filled = ~columns[shift->flag];
      for (const Expr fill : substitute(reads.fills[shift->flag], Role::Parameter, parameters))
        is_filled = is_filled & ~is_nan(fill);
      has_value = (has_value & columns[shift->flag]) | is_filled;
    }
    if (reads.counts[index]) present = present & has_value;
    if (!op.gaps && is_float(value->type))
      value = select(valid[index], value, null_of(*op.graph, value->type));
  }
  if (op.gaps) columns[op.gaps->present] = present;
  return present;
}

void make_null_where(Operator& op, Expr is_null) {
  if (!std::exchange(op.nullable, true)) {
    op.outputs.push_back({"null", Type::Bool});
    op.emit.push_back(constant_like(is_null, false));
  }
  for (Expr& output : std::span(op.emit).first(op.emit.size() - 1))
    output = select(is_null, null_of(*op.graph, output->type), output);
  op.emit.back() = op.emit.back() | is_null;
}

Operator repeating(const Operator& like, const std::vector<Field>& columns) {
  Operator op{.graph = like.graph, .source = like.source, .columns = columns, .outputs = columns};
  const Expr present = add_column(op, "present", Type::Bool);
  for (int index = 0; const auto& [name, type] : columns) {
    const Expr value = op.graph->variable(Role::Column, index, type);
    const bool is_flag = ++index == std::ssize(columns);
    op.emit.push_back(add_last(op, name, present, value,
                               is_flag ? constant_like(value, true) : null_of(*op.graph, type)));
  }
  op.nullable = true;
  return op;
}

}  // namespace scanjit::analysis
