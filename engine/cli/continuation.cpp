// Lags and windows go on through a `Stream`, whose keys are the segments' numbers.
#include "engine/cli/continuation.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "engine/files/keys.hpp"
#include "engine/files/text.hpp"
#include "scanjit/stream.hpp"

namespace scanjit::cli {
namespace {

constexpr const char* kSegment = "#";  // No variable has this name.

Stream stream_for(const Operator& op, Names key_names) {
  const ConfigEntry& entry = op.entry;
  StreamOptions options{.key_names = std::move(key_names),
                        .name = entry.name,
                        .mode = entry.mode,
                        .direction = entry.direction};
  if (entry.window)
    options.window = {*entry.window, entry.on.has_value(), entry.min_rows.value_or(1)};
  return Stream(op.scan, options);
}

/// The library knows every form of segments, and checks them.
Scan segment_numbering() {
  return Engine().compile("long segment = 0; long step(long) { return segment; }",
                          {.strategy = Strategy::Serial});
}

bool looks_back(const Operator& op) { return op.entry.window || !op.scan.analysis().lags.empty(); }

Array segment_of_each_row(const Table& table, const TableSegments& divided, const Array& numbers) {
  Array segments(Type::Int64, table.rows);
  segment_numbering().run({.outputs = {{"out", segments}},
                           .segments = divided.segments,
                           .parameters = {{"segment", Column(numbers)}}});
  return segments;
}

/// Along an axis, a column may have a value for each step, where a stream takes one for each row.
Array for_each_row(Column values, const Segments& segments, std::size_t rows) {
  const Shape& shape = segments.shape();
  const std::size_t inner =
      std::reduce(shape.begin() + static_cast<std::ptrdiff_t>(segments.axis_number()) + 1,
                  shape.end(), std::size_t{1}, std::multiplies{});
  Rows steps(rows);
  for (std::size_t row = 0; row < rows; ++row) steps[row] = row / inner % values.size();
  return *gather({array_series("", Array(values, Device::cpu()))}, steps)->array();
}

StateColumn column_of(const std::string& name, const Series& series) {
  if (series.array() != nullptr) return {name, *series.array()};
  Names cells;
  NumberBuffer buffer{};
  while (cells.size() < series.size()) cells.emplace_back(series.text(cells.size(), buffer));
  return {name, std::move(cells)};
}

Outcome continue_stream(Columns& state, const Operator& op, const Table& table,
                        const TableSegments& divided) {
  const bool is_one = divided.count == 1 && !divided.segments.has_axis();
  Rows all(divided.count);
  std::iota(all.begin(), all.end(), 0);
  const Array numbers = array_series("", Array(all, Device::cpu()))->as(Type::Int64);
  Stream stream = stream_for(op, is_one ? Names{} : Names{kSegment});
  if (!state.empty()) {
    StateTable initial;
    for (const StateField& field : saved_fields(op))
      initial.push_back(column_of(field.name, *state[initial.size()]));
    if (!is_one) initial.push_back({kSegment, numbers});
    stream.restore(initial);
  }

  const Array segments = is_one ? Array() : segment_of_each_row(table, divided, numbers);
  const auto push = [&](const Request& request, std::string_view on_unit) {
    StreamBatch batch = batch_of(request, is_one ? StreamKeys() : segments);
    batch.on_unit = on_unit;
    std::vector<Array> held;
    for (std::optional<Column>* column : {&batch.order, &batch.on}) {
      if (!*column || !request.segments.has_axis() || (*column)->size() == table.rows) continue;
      *column = held.emplace_back(for_each_row(**column, request.segments, table.rows),
                                  op.entry.device.value());
    }
    const Pushed pushed = stream.push(batch);
    if (pushed.keys != divided.count && (request.mode == Mode::Final || request.kept_offsets))
      refuse("with a saved state and 'lag', --final and 'keep' need a row in every segment");
    return pushed.run;
  };
  Outcome outcome = scan_table(op, table, divided, {}, push);

  state.clear();
  if (!op.entry.final_state) return outcome;
  for (const StateColumn& column : is_one ? stream.state() : stream.state(numbers)) {
    const auto* values = std::get_if<Array>(&column.values);
    state.push_back(values != nullptr ? array_series(column.name, *values)
                                      : text_series(column.name, std::get<Names>(column.values)));
  }
  return outcome;
}

}  // namespace

std::vector<StateField> saved_fields(const Operator& op) {
  std::vector<StateField> fields;
  for (const StateColumn& column : stream_for(op, {}).state()) {
    const auto* values = std::get_if<Array>(&column.values);
    fields.push_back(
        {column.name, values != nullptr ? std::optional(values->type()) : std::nullopt});
  }
  const auto first_text =
      std::ranges::find_if(fields, [](const StateField& field) { return !field.type; });
  std::prev(first_text)->is_started = true;
  return fields;
}

void warm_continuation(const Operator& op, std::string_view cpu, const TableOutline& table) {
  const ConfigEntry& entry = op.entry;
  if (!looks_back(op) || !(entry.initial_state || entry.final_state) ||
      entry.segments == Segmentation{})
    return;
  warm_entry(segment_numbering(),
             {.parameters = {{"segment", Column()}}, .segments = entry.segments}, cpu, table);
}

Outcome continue_from(Columns& state, const Operator& op, const Table& table,
                      const TableSegments& divided) {
  if (looks_back(op) && (!state.empty() || op.entry.final_state))
    return continue_stream(state, op, table, divided);

  std::vector<Array> initial;
  for (const SharedSeries& column : state) initial.push_back(*column->array());
  Outcome outcome = scan_table(op, table, divided, initial);
  state.clear();
  for (const Array& column : outcome.final_state) state.push_back(array_series("", column));
  return outcome;
}

}  // namespace scanjit::cli
