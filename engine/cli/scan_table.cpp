// Turns an entry and a table into a request to the library, and its outputs into columns.
#include <chrono>

#include "engine/cli/job.hpp"
#include "engine/cli/meanings.hpp"
#include "engine/cli/progress.hpp"
#include "engine/files/keys.hpp"
#include "engine/files/time_series.hpp"

namespace scanjit::cli {
namespace {

Array move_to(const Array& array, Device device) {
  return array.device() == device ? array : Array(array, device);
}

/// For a request with no column of the table's length, where only offsets in host memory can say
/// how many rows there are.
TableSegments with_host_offsets(const TableSegments& divided, std::size_t rows, Device device) {
  const Segments::Form form = divided.segments.form();
  if (form == Segments::Form::Ids || divided.segments.has_axis()) return divided.on(device);
  if (form == Segments::Form::Offsets) {
    const SharedSeries offsets = array_series("offsets", divided.memory.front());
    NumberBuffer buffer{};
    if (offsets->text(divided.count, buffer) == std::to_string(rows)) return divided;
    refuse("offsets must end at the number of rows, {}", rows);
  }
  std::vector<std::int64_t> offsets;
  for (std::size_t i = 0; i < divided.count; ++i) {
    offsets.push_back(static_cast<std::int64_t>(i * divided.segments.number()));
  }
  offsets.push_back(static_cast<std::int64_t>(rows));
  return divide_at({offsets, Device::cpu()});
}

/// The first `rows` of `array`, in host memory.
Array fetch(const Array& array, std::size_t rows) {
  if (rows == array.size()) return move_to(array, Device::cpu());
  return {Column(array.type(), array.data(), rows), Device::cpu()};
}

/// Keeps what a request points to, on the device where it runs.
struct Memory {
  Device device;
  std::vector<Array> arrays{};

  Array keep(const Array& array) { return arrays.emplace_back(move_to(array, device)); }
};

Input read_input(const Series& column, const Field& input, Nulls nulls, Memory& memory) {
  const Array* stored = column.array();
  if (stored != nullptr && is_half(stored->type()) && input.type == Type::Float32)
    return {input.name, memory.keep(*stored)};
  if (nulls == Nulls::Nan)
    return {input.name, memory.keep(column.as(input.type, "; give --nulls skip or --nulls hold"))};
  const Values values = column.read(input.type);
  Input result{input.name, memory.keep(values.array)};
  if (!values.nulls.empty())
    result.validity.bits = static_cast<const std::uint8_t*>(memory.keep(values.validity()).data());
  return result;
}

/// Sets the request's window, and gives the unit of its times, if it is measured on any.
std::string_view set_window(Request& request, const ConfigEntry& entry, const Table& table,
                            Memory& memory) {
  if (!entry.on) {
    request.window = entry.window_over();
    return {};
  }
  SharedSeries on = in_ticks(table.at(*entry.on), table.tick);
  // Months and years differ in length.
  if (on->clock() != nullptr && on->clock()->tick <= Tick::Month) on = in_ticks(on, Tick::Day);
  for (std::size_t row = 0; row < on->size(); ++row) {
    if (on->is_null(row))
      refuse("{}: the window is measured on this column, so it can have no null", on->place(row));
  }
  std::string_view unit = on->clock() != nullptr ? name_of(on->clock()->tick) : "";
  // Text with no rows does not show what it holds.
  if (on->size() == 0 && on->array() == nullptr &&
      std::holds_alternative<std::string>(*entry.window))
    unit = name_of(table.tick.value_or(Tick::Micro));
  request.window = entry.window_over(memory.keep(numbers_of(*on).array), unit);
  return unit;
}

}  // namespace

Outcome scan_table(const Operator& op, const Table& table, const TableSegments& divided,
                   const std::vector<Array>& initial_state, const Runner& run) {
  const auto& [entry, scan] = op;
  const Analysis& analysis = scan.analysis();
  const Device device = entry.device.value();
  const TableSegments placed = analysis.inputs.empty() && entry.mode == Mode::Final
                                   ? with_host_offsets(divided, table.rows, device)
                                   : divided.on(device);
  Request request{.segments = placed.segments,
                  .parameters = entry.parameters,
                  .mode = entry.mode,
                  .direction = entry.direction};

  Memory memory{device};
  Columns inputs;
  for (const Field& input : analysis.inputs) {
    inputs.push_back(in_ticks(find_input(table, entry, input.name), table.tick));
    request.inputs.push_back(read_input(*inputs.back(), input, entry.options.nulls, memory));
    const auto own = table.own_shapes.find(entry.column_for(input.name));
    if (own != table.own_shapes.end())
      request.inputs.back().dimensions.shape = own->second.empty() ? Shape{1} : own->second;
  }
  require_one_clock(inputs);
  const std::string_view on_unit = set_window(request, entry, table, memory);
  const std::vector<Field> state = state_fields(analysis);
  for (std::size_t i = 0; i < initial_state.size(); ++i) {
    request.initial_state.push_back({state[i].name, Column(memory.keep(initial_state[i]))});
  }
  const auto allocate = [&](const std::vector<Field>& fields, std::size_t rows, auto& requested) {
    std::vector<Array> arrays;
    for (const Field& field : fields) {
      requested.push_back({field.name, arrays.emplace_back(field.type, rows, device)});
    }
    return arrays;
  };
  const std::size_t room = entry.mode == Mode::Final ? divided.count : table.rows;
  const std::vector<Array> outputs = allocate(analysis.outputs, room, request.outputs);
  Array null_flags;
  if ((analysis.skips_rows && !analysis.compacts) || entry.min_rows > 1) {
    null_flags = Array(Type::Bool, room, device);
    request.null_flags = Output{"null", null_flags};
  }
  Outcome outcome;
  if (entry.final_state) outcome.final_state = allocate(state, divided.count, request.final_state);
  if (analysis.compacts) {
    outcome.kept_offsets = Array(Type::Int64, divided.count + 1, device);
    request.kept_offsets = MutableColumn(outcome.kept_offsets);
  }

  const Progress progress(on_terminal, "Scanning");
  const auto start = std::chrono::steady_clock::now();
  const Result result = run ? run(request, on_unit) : scan.run(request);
  result.wait();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;

  outcome.stats = result.stats();
  outcome.run_ms = took.count() - outcome.stats.compile_ms;
  null_flags = move_to(null_flags, Device::cpu());
  const Names names = entry.names_for(analysis.outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Array numbers = fetch(outputs[i], analysis.compacts ? result.rows() : room);
    outcome.outputs.push_back(
        with_meaning(op, i, array_series(names[i], numbers, {}, null_flags), inputs, table.tick));
  }
  for (Array& column : outcome.final_state) column = move_to(column, Device::cpu());
  outcome.kept_offsets = move_to(outcome.kept_offsets, Device::cpu());
  return outcome;
}

}  // namespace scanjit::cli
