// Lags of one column by the same expression share their columns.
#include "analysis/frontend/shifts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis::frontend {
namespace {

using namespace ir;

// No segment is longer.
constexpr double kFarthest = 0x1p62;

bool reads_only(Expr value, std::initializer_list<Role> roles) {
  return std::ranges::all_of(post_order(Tuple{value}), [&](Expr node) {
    return node->op != Op::Variable || std::ranges::count(roles, node->variable.role) > 0;
  });
}

Expr whole_rows(Expr n) {
  const Expr real = cast(Type::F64, n);
  const Expr farthest = constant_like(real, kFarthest);
  const Expr rows = select(lt(real, farthest), cast(Type::I64, n), cast(Type::I64, farthest));
  if (!is_float(n->type)) return rows;
  return select(eq(call(Op::Floor, real), real), rows, constant_like(rows, -1));
}

const Shift& shift_of(int column, Expr n, Workspace& workspace) {
  Operator& op = *workspace.op;
  const Expr rows = whole_rows(n);
  const auto known = std::ranges::find_if(
      op.shifts, [&](const Shift& shift) { return shift.column == column && shift.rows == rows; });
  if (known != op.shifts.end()) return *known;

  const auto [input, type] = op.columns[column];
  const std::string distance = rows->is_constant() ? std::to_string(rows->value.get<std::int64_t>())
                               : n->is(Role::Parameter) ? op.parameters[n->variable.index].name
                                                        : fmt::format("#{}", op.shifts.size());
  const std::string name = fmt::format("lag({}, {})", input, distance);
  const auto index = static_cast<int>(op.columns.size());
  op.columns.insert(op.columns.end(), {{name, type}, {"has " + name, Type::Bool}});
  if (op.columns.size() > kMaxColumns) {
    workspace.refuse("too-large",
                     fmt::format("an operator may read at most {} columns, and each lag counts as "
                                 "two; a window may serve instead",
                                 kMaxColumns));
  }
  return op.shifts.emplace_back(Shift{column, rows, index, index + 1});
}

}  // namespace

Lagged lagged(Expr value, Expr rows, Workspace& workspace) {
  Graph& graph = workspace.graph();
  const std::vector<int> columns = variables_read(Tuple{value}, Role::Column);
  const auto is_added = [&](int column) { return workspace.op->is_added(column); };
  if (columns.empty() || !reads_only(value, {Role::Column, Role::Parameter}) ||
      std::ranges::any_of(columns, is_added)) {
    workspace.refuse("lag",
                     "'lag' takes an input column, or a value that follows from the row's own; "
                     "keep an earlier state in the state itself");
  }
  if (!reads_only(rows, {Role::Parameter}))
    workspace.refuse("lag", "the rows of a 'lag' must follow from constants and parameters alone");
  if (rows->is_constant() && whole_rows(rows)->value.get<std::int64_t>() < 0) {
    workspace.refuse("lag",
                     "the rows of a 'lag' must be a whole number that is not negative; to look "
                     "ahead, run in reverse");
  }
  if (rows == constant_like(rows, 0)) return {value, graph.constant(Value::of(true))};

  Lagged result;
  Tuple earlier(workspace.op->columns.size());
  for (const int column : columns) {
    const Shift& shift = shift_of(column, rows, workspace);
    earlier[column] = graph.variable(Role::Column, shift.value, workspace.op->columns[column].type);
    result.exists = graph.variable(Role::Column, shift.flag, Type::Bool);
  }
  result.value = substitute(Tuple{value}, Role::Column, earlier).front();
  return result;
}

}  // namespace scanjit::analysis::frontend
