// Both read rows before the current one, which a state does not hold and only a segment can name.
#include "engine/request/window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/ir/traverse.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

bool has_state(const Request& request) {
  return !request.initial_state.empty() || !request.final_state.empty();
}

bool moves_outputs(const Segments& segments) {
  return segments.form() == Segments::Form::Ranges && segments.columns().size() == 3;
}

}  // namespace

analysis::WindowForm window_form(const analysis::Operator& op, const Request& request) {
  const Window& window = request.window.value();
  if (has_state(request)) {
    refuse("combination",
           "every window starts afresh, so none takes or gives a state; a Stream continues them");
  }
  if (request.mode != Mode::Inclusive)
    refuse("combination", "a window gives each row's own output, not an exclusive or a final one");
  if (op.keep) refuse("combination", "an operator with 'keep' cannot run over a window");
  if (moves_outputs(request.segments))
    refuse("combination", "over a window, ranges cannot have output begins");
  if (op.is_large()) {
    refuse("too-large", "over a window, a state may have {} scalars, not {}", analysis::kMaxScalars,
           op.state.size());
  }
  if (!window.on && window.min_rows > width_of(window).as<std::uint64_t>()) {
    refuse("window", "a window of {} rows can never have the {} that min_rows asks for",
           to_string(window.width), window.min_rows);
  }
  return {window.on ? std::optional(computed_as(window.on->type())) : std::nullopt,
          window.on && request.direction == Direction::Reverse, window.min_rows > 1};
}

ir::Value width_of(const Window& window) {
  const double real = to_ir(window.width).as<double>();
  if (!(real > 0) || (!window.on && real != std::floor(real))) {
    refuse("window", "a window's width must be {}, not {}",
           window.on ? "positive" : "a whole number of rows from 1", to_string(window.width));
  }
  if (!window.on) return ir::Value::of(std::min<double>(real, kMaxRows)).to(ir::Type::I64);
  if (ir::is_float(computed_as(window.on->type()))) return ir::Value::of(real);
  // Between integers, part of a step reaches as far as a whole one.
  const std::optional<std::uint64_t> whole = window.width.as<std::uint64_t>();
  return whole ? ir::Value::of(*whole) : ir::Value::of(std::ceil(real)).to(ir::Type::U64);
}

Operand operand_along(Column column, const Segments& segments) {
  const Shape& whole = segments.shape();
  const std::size_t axis = segments.axis_number();
  if (axis >= whole.size() || column.size() != whole[axis]) return {.column = column};
  Strided array{column.data(), Shape(whole.size() - axis, 1),
                std::vector<std::int64_t>(whole.size() - axis)};
  array.shape.front() = column.size();
  array.strides.front() = column.stride();
  return {.column = column, .array = std::move(array)};
}

void check_history(const analysis::Operator& op, Job& job) {
  const Request& request = job.request;
  if (const auto& window = request.window)
    job.widest = window->on ? job.rows : std::min(width_of(*window).get<std::int64_t>(), job.rows);
  if (job.shifts.empty()) return;
  if (has_state(request)) {
    refuse("combination",
           "'{}' needs rows that no state holds, so a run cannot take or give one; a Stream "
           "continues lags",
           op.columns[job.shifts.front().value].name);
  }
  if (request.segments.form() == Segments::Form::Ranges &&
      (moves_outputs(request.segments) || op.keep || request.mode == Mode::Final)) {
    refuse("combination",
           "with a lag, ranges must not overlap, so they cannot have output begins, 'keep' or a "
           "final output");
  }
}

void refuse_bad_lag() {
  refuse("lag", "the rows of a 'lag' must be a whole number that is not negative");
}

std::vector<std::int64_t> lag_rows(const analysis::Operator& op,
                                   const std::vector<Setting>& given) {
  ir::Tuple distances;
  for (const analysis::Shift& shift : op.shifts) distances.push_back(shift.rows);
  const auto known = parameter_values(op, given);
  ir::Values values(known.size());
  for (const int index : ir::variables_read(distances, ir::Role::Parameter)) {
    const auto& value = known[index];
    if (!value) {
      refuse("missing-parameter", "parameter '{}' gives the rows of a lag, so it needs one value",
             op.parameters[index].name);
    }
    values[index] = *value;
  }
  std::vector<std::int64_t> rows;
  for (const ir::Value& value : ir::Interpreter(distances)({{ir::Role::Parameter, values}})) {
    if (rows.emplace_back(value.get<std::int64_t>()) < 0) refuse_bad_lag();
  }
  return rows;
}

}  // namespace scanjit::engine
