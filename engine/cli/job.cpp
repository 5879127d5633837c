// Settles each entry's options, and turns an entry and a table into a request to the library.
#include "engine/cli/job.hpp"

#include <algorithm>
#include <chrono>

#include "engine/cli/console.hpp"
#include "engine/cli/execution.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/progress.hpp"
#include "engine/files/wording.hpp"
#include "scanjit/explain.hpp"

namespace scanjit::cli {
namespace {

void override_entry(ConfigEntry& entry, const JobOptions& options) {
  if (options.segments == Segmentation{.order_by = options.segments.order_by}) {
    if (options.segments.order_by) entry.segments.order_by = options.segments.order_by;
  } else {
    const auto order = options.segments.by.empty() ? std::nullopt : entry.segments.order_by;
    entry.segments = options.segments;
    if (!entry.segments.order_by) entry.segments.order_by = order;
  }
  if (entry.segments.order_by && entry.segments.by.empty()) throw BadUsage("--order-by needs --by");
  if (options.exclusive) entry.mode = Mode::Exclusive;
  if (options.final) entry.mode = Mode::Final;
  if (options.reverse) entry.direction = Direction::Reverse;
  if (options.initial_state) entry.initial_state = options.initial_state;
  if (options.final_state) entry.final_state = options.final_state;
  entry.device = options.device.value_or(entry.device);
  entry.threads = options.threads.value_or(entry.threads);
  entry.stats |= options.stats;
}

Array move_to(const Array& array, Device device) {
  return array.device() == device ? array : Array(array, device);
}

SharedSeries find_input(const Table& table, const ConfigEntry& entry, const std::string& input) {
  const std::string name = entry.column_for(input);
  if (SharedSeries column = table.find(name)) return column;
  if (name == input && expression_names(entry.source)) {
    refuse("{} So {} is neither a column nor a parameter; give --bind {}=COLUMN or --set {}=VALUE",
           table.lacks(name), quote(input), input, input);
  }
  refuse("{} To name the column for input {}, give --bind {}=COLUMN", table.lacks(name),
         quote(input), input);
}

/// An expression takes a forgotten parameter for a column, which can make its start seem at fault.
void refuse_unknown_names(const std::vector<ConfigEntry>& entries, const JobOptions& options) {
  std::vector<std::pair<ConfigEntry, std::string>> inputs;
  Selection selection{.along_axis = entries.front().segments.axis.has_value(),
                      .encoding = options.encoding};
  for (ConfigEntry entry : entries) {
    for (const auto& [name, column] : options.op.bindings) entry.bindings[name] = column;
    for (const std::string& name : expression_names(entry.source).value_or(Names())) {
      if (options.op.parameters.contains(name) ||
          std::ranges::count(entry.parameters, name, &Setting::name) > 0) {
        continue;
      }
      inputs.emplace_back(entry, name);
      selection.columns.push_back(entry.column_for(name));
    }
  }
  if (inputs.empty()) return;
  const Table table = load_table(options.input.value(), selection);
  for (const auto& [entry, name] : inputs) find_input(table, entry, name);
}

Array read_input(const Table& table, const ConfigEntry& entry, const Field& input) {
  const SharedSeries column = find_input(table, entry, input.name);
  const Array* stored = column->array();
  if (stored != nullptr && is_half(stored->type()) && input.type == Type::Float32) return *stored;
  return column->as(input.type);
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

}  // namespace

Job prepare_job(const JobOptions& options) {
  std::vector<ConfigEntry> entries = read_entries(options.op);
  int threads = 0;
  for (ConfigEntry& entry : entries) {
    override_entry(entry, options);
    threads = std::max(threads, entry.threads);
  }
  Job job{Engine({.threads = threads}), {}};
  try {
    job.operators =
        load_operators(job.engine, entries, options.op, stored_types(options.input.value_or("-")));
  } catch (const Error& error) {
    if (error.code() == "start" && options.input) refuse_unknown_names(entries, options);
    throw;
  }
  for (Operator& op : job.operators) {
    print_warnings(op);
    op.entry.device = within(op.entry, [&] { return choose_device(op.entry.device); });
  }
  return job;
}

Selection columns_needed(const Job& job, const JobOptions& options) {
  Selection selection{.along_axis = true, .encoding = options.encoding};
  for (const auto& [entry, scan] : job.operators) {
    for (const Field& input : scan.analysis().inputs) {
      selection.columns.push_back(entry.column_for(input.name));
    }
    for (const std::string& name : columns_used(entry.segments)) {
      selection.columns.push_back(name);
      selection.keys.push_back(name);
    }
    selection.along_axis = selection.along_axis && entry.segments.axis;
    if (entry.segments.offsets) selection.not_columns.push_back(*entry.segments.offsets);
  }
  return selection;
}

Table input_table(const Job& job, const JobOptions& options, bool all) {
  Selection selection = columns_needed(job, options);
  selection.all = all;
  return load_table(options.input.value(), selection);
}

std::vector<Field> state_fields(const Analysis& analysis) {
  std::vector<Field> fields = analysis.state;
  fields.push_back({"started", Type::Bool});
  return fields;
}

Outcome scan_table(const Operator& op, const Table& table, const TableSegments& divided,
                   const std::vector<Array>& initial_state) {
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

  std::vector<Array> read;
  for (const Field& input : analysis.inputs) {
    read.push_back(move_to(read_input(table, entry, input), device));
    const auto own = table.own_shapes.find(entry.column_for(input.name));
    request.inputs.push_back({input.name, read.back()});
    if (own != table.own_shapes.end())
      request.inputs.back().dimensions.shape = own->second.empty() ? Shape{1} : own->second;
  }
  const std::vector<Field> state = state_fields(analysis);
  for (std::size_t i = 0; i < initial_state.size(); ++i) {
    read.push_back(move_to(initial_state[i], device));
    request.initial_state.push_back({state[i].name, Column(read.back())});
  }
  const auto allocate = [&](const std::vector<Field>& fields, std::size_t rows, auto& requested) {
    std::vector<Array> arrays;
    for (const Field& field : fields) {
      requested.push_back({field.name, arrays.emplace_back(field.type, rows, device)});
    }
    return arrays;
  };
  const std::vector<Array> outputs = allocate(
      analysis.outputs, entry.mode == Mode::Final ? divided.count : table.rows, request.outputs);
  Outcome outcome;
  if (entry.final_state) outcome.final_state = allocate(state, divided.count, request.final_state);
  if (analysis.compacts) {
    outcome.kept_offsets = Array(Type::Int64, divided.count + 1, device);
    request.kept_offsets = MutableColumn(outcome.kept_offsets);
  }

  const Progress progress(on_terminal, "Scanning");
  const auto start = std::chrono::steady_clock::now();
  const Result result = scan.run(request);
  result.wait();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;

  outcome.stats = result.stats();
  outcome.run_ms = took.count() - outcome.stats.compile_ms;
  const Names names = entry.names_for(analysis.outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::size_t rows = analysis.compacts ? result.rows() : outputs[i].size();
    outcome.outputs.push_back(array_series(names[i], fetch(outputs[i], rows)));
  }
  for (Array& column : outcome.final_state) column = move_to(column, Device::cpu());
  outcome.kept_offsets = move_to(outcome.kept_offsets, Device::cpu());
  return outcome;
}

}  // namespace scanjit::cli
