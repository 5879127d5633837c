// The operator stays the meaning of one window, so that a kernel can always run it as the loop.
// What it gains for a window, the map gains too.
#include "analysis/transforms/window.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "analysis/algebra/gaps.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/transforms/edit.hpp"
#include "analysis/transforms/nulls.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr add_parameter(Operator& op, std::string name, Type type) {
  op.parameters.push_back({std::move(name), type});
  return op.graph->variable(Role::Parameter, static_cast<int>(op.parameters.size()) - 1, type);
}

// It grows along the scan. Times are signed, so that is the type which costs them nothing.
Expr position_of(Expr on, bool reverse) {
  if (is_float(on->type)) return reverse ? -cast(Type::F64, on) : cast(Type::F64, on);
  Expr position = cast(Type::I64, on);
  if (on->type == Type::U64)
    position = position ^ constant_like(position, std::numeric_limits<std::int64_t>::min());
  return reverse ? ~position : position;
}

class WindowMaker {
 public:
  WindowMaker(const Plan& plan, const WindowMap* map, bool skips)
      : written_(plan.op),
        made_{.op = skips ? skipping_rows(plan, Missing::Null) : plan.op, .window = Windowing{}},
        op_(made_.op),
        graph_(*op_.graph),
        present_(skips ? graph_.variable(Role::Column, op_.gaps.value().present, Type::Bool)
                       : graph_.constant(Value::of(true))),
        has_map_(map != nullptr) {
    if (map == nullptr) return;
    monoid_ = map->monoid;
    doubt_ = map->doubt;
    if (skips) skip();
  }

  Plan make(const WindowForm& form) && {
    Windowing& window = made_.window.value();
    window.width = add_parameter(op_, "width", width_type(form.on));
    const Expr fewest = add_parameter(op_, "min_rows", Type::I64);
    if (form.on) {
      const auto index = static_cast<int>(op_.columns.size());
      op_.columns.push_back({"on", *form.on});
      window.position = position_of(graph_.variable(Role::Column, index, *form.on), form.reverse);
    }
    if (form.counts) make_null_where(op_, lt(count_rows(), fewest));
    if (!has_map_) return std::move(made_);

    if (!equals(doubt_, false)) {
      window.doubt = add_variable(op_, "doubt", ~yes(), ~yes());
      monoid_.decode.push_back(window.doubt | doubt_);
    }
    monoid_.extend = substitute(monoid_.compose, Role::Then, monoid_.encode);
    Stage whole{std::vector<int>(op_.state.size()), std::move(monoid_), 0};
    std::iota(whole.variables.begin(), whole.variables.end(), 0);
    made_.stages = {std::move(whole)};
    made_.levels = 1;
    return std::move(made_);
  }

 private:
  Expr yes() { return graph_.constant(Value::of(true)); }

  void skip() {
    Tuple variables;
    for (const Field& field : written_.state)
      variables.push_back(
          graph_.variable(Role::State, static_cast<int>(variables.size()), field.type));
    LateStart start{.reads_row = false};
    if (written_.first) {
      start.state = *written_.first;
      start.due = ~graph_.variable(Role::State, op_.gaps.value().seen.value(), Type::Bool);
    }
    monoid_ = with_gaps(std::move(monoid_), variables, present_, start);
    const Expr any =
        graph_.variable(Role::Map, static_cast<int>(monoid_.fields.size()) - 1, Type::Bool);
    if (written_.first) monoid_.decode.push_back(~start.due | any);
    doubt_ = doubt_ & any;
  }

  Expr count_rows() {
    const Expr one = cast(Type::I64, present_);
    const Expr rows = add_variable(op_, "rows", constant_like(one, 0), one);
    op_.step.back() = rows + one;
    const int field = add_field(monoid_, "rows", Type::I64);
    const Expr own = graph_.variable(Role::Map, field, Type::I64);
    monoid_.encode.push_back(one);
    monoid_.compose.push_back(own + graph_.variable(Role::Then, field, Type::I64));
    monoid_.decode.push_back(rows + own);
    return rows;
  }

  const Operator& written_;
  Plan made_;
  Operator& op_;
  Graph& graph_;
  Expr present_;
  bool has_map_;
  Monoid monoid_;
  Expr doubt_;
};

}  // namespace

Type width_type(std::optional<Type> on) {
  return !on ? Type::I64 : is_float(*on) ? Type::F64 : Type::U64;
}

Plan window_plan(const Plan& plan, const WindowMap* map, bool skips, const WindowForm& form) {
  return WindowMaker(plan, map, skips).make(form);
}

Plan shift_plan(const Operator& op, const Shift& shift) {
  Operator own{.graph = op.graph,
               .source = op.source,
               .columns = op.columns,
               .outputs = {op.columns[shift.value], op.columns[shift.flag]},
               .parameters = op.parameters};
  own.emit = {op.graph->variable(Role::Column, shift.column, op.columns[shift.column].type),
              op.graph->constant(Value::of(true))};
  return {.op = std::move(own),
          .window = Windowing{.width = shift.rows + constant_like(shift.rows, 1), .shifts = true}};
}

}  // namespace scanjit::analysis
