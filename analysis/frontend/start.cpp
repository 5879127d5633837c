// Checks that the `start` option fits the state.
#include "analysis/frontend/start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {
namespace {

std::string text_of(ir::Value value) {
  return ir::dispatch(value.type, [&]<class T>(T) { return fmt::to_string(+value.get<T>()); });
}

bool changes_only_by_rounding(ir::Value from, ir::Value to) {
  const auto before = from.as<double>();
  const auto after = to.as<double>();
  if (is_float(to.type)) return std::isinf(before) == std::isinf(after);
  // Doubles catch a changed sign, and the way back catches the bits that doubles lack.
  return before == after && (before == 0 || to.to(from.type) == from);
}

}  // namespace

void start_from_value(Operator& op, ir::Value value, Workspace& workspace) {
  if (op.state.size() != 1) {
    workspace.refuse("start", fmt::format("one start value cannot fill a state of {} scalars; "
                                          "define 'init'",
                                          op.state.size()));
  }
  const ir::Value converted = value.to(op.state.front().type);
  if (!changes_only_by_rounding(value, converted)) {
    workspace.refuse("start", fmt::format("the start value {} does not fit the state's type, {}",
                                          text_of(value), spelling(converted.type)));
  }
  op.init = {workspace.graph().constant(converted)};
  op.start = "from " + text_of(converted);
}

void start_from_first_row(Operator& op, std::string_view column, Workspace& workspace) {
  std::vector<std::string> names;
  ir::Tuple inputs;
  for (int index = 0; index < std::ssize(op.columns); ++index) {
    const auto& [name, type] = op.columns[index];
    if (op.is_added(index)) continue;
    names.push_back(fmt::format("'{}'", name));
    if (column.empty() || name == column)
      inputs.push_back(workspace.graph().variable(ir::Role::Column, index, type));
  }
  if (!column.empty() && inputs.empty()) {
    workspace.refuse("start", fmt::format("the start '{}' is not one of the step's columns, {}",
                                          column, fmt::join(names, ", ")));
  }
  // Columns fill a struct by position, so their types must vouch for that reading.
  const auto type_of = [](ir::Expr input) { return input->type; };
  const bool fits = op.state.size() == 1
                        ? inputs.size() == 1
                        : std::ranges::equal(op.state, inputs, {}, &Field::type, type_of);
  if (!fits) {
    workspace.refuse(
        "start",
        op.state.size() == 1 && names.size() > 1
            ? fmt::format("the first row's input cannot be the state, because the step reads {} as "
                          "columns; name one of them as the start, make parameters of all but one, "
                          "or define 'first'",
                          fmt::join(names, ", "))
            : "the first row's input cannot be the state, because 'step' reads columns of another "
              "shape; define 'first'");
  }
  op.first.emplace();
  for (std::size_t i = 0; i < op.state.size(); ++i)
    op.first->push_back(cast(op.state[i].type, inputs[i]));
  op.start = column.empty() ? "from the first row's input"
                            : fmt::format("from the first row's '{}'", column);
}

}  // namespace scanjit::analysis::frontend
