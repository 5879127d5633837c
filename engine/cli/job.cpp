// Settles each entry's options, compiles it, and reads the columns that it needs.
#include "engine/cli/job.hpp"

#include <algorithm>

#include "engine/cli/console.hpp"
#include "engine/cli/execution.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/meanings.hpp"
#include "engine/files/wording.hpp"
#include "scanjit/explain.hpp"

namespace scanjit::cli {
namespace {

void override_entry(ConfigEntry& entry, const JobOptions& options) {
  Names order = options.segments.order_columns();
  Segmentation form = options.segments;
  form.set_order({});
  if (order.empty() && (form == Segmentation{} || !form.by.empty()))
    order = entry.segments.order_columns();
  Segmentation& segments = entry.segments;
  if (form != Segmentation{}) segments = form;
  segments.set_order(order);
  if (!order.empty() && (segments.runs || segments.heads || segments.offsets || segments.length))
    throw BadUsage(
        "--order-by goes with --by or alone, not with --runs, --heads, --offsets or --length");
  if (options.exclusive) entry.mode = Mode::Exclusive;
  if (options.final) entry.mode = Mode::Final;
  if (options.reverse) entry.direction = Direction::Reverse;
  if (options.initial_state) entry.initial_state = options.initial_state;
  if (options.final_state) entry.final_state = options.final_state;
  entry.device = options.device.value_or(entry.device);
  entry.threads = options.threads.value_or(entry.threads);
  entry.stats |= options.stats;
}

/// The names that an expression reads from columns, which are known before it is compiled.
Names expression_inputs(const ConfigEntry& entry, const OperatorOptions& options) {
  Names names = expression_names(entry.source).value_or(Names());
  std::erase_if(names, [&](const std::string& name) {
    return options.parameters.contains(name) ||
           std::ranges::count(entry.parameters, name, &Setting::name) > 0;
  });
  return names;
}

std::vector<ConfigEntry> with_bindings(std::vector<ConfigEntry> entries,
                                       const OperatorOptions& options) {
  for (ConfigEntry& entry : entries) {
    for (const auto& [name, column] : options.bindings) entry.bindings[name] = column;
  }
  return entries;
}

/// None if no expression reads a column.
std::optional<Table> table_for_expressions(const std::vector<ConfigEntry>& entries,
                                           const JobOptions& options) {
  Selection selection{.along_axis = entries.front().segments.axis.has_value(),
                      .dialect = options.dialect};
  for (const ConfigEntry& entry : entries) {
    for (const std::string& name : expression_inputs(entry, options.op))
      selection.columns.push_back(entry.column_for(name));
  }
  if (selection.columns.empty()) return std::nullopt;
  for (const ConfigEntry& entry : entries) {
    for (const std::string& name : columns_used(entry.segments)) selection.columns.push_back(name);
    if (entry.on) selection.columns.push_back(*entry.on);
  }
  return load_table(options.input.value(), selection);
}

/// Text has no type, but an expression reads times as ticks wherever they come from.
std::vector<Field> types_of_times(const std::vector<ConfigEntry>& entries, const Table& table,
                                  const OperatorOptions& options) {
  std::vector<Field> types;
  for (const ConfigEntry& entry : entries) {
    for (const std::string& input : expression_inputs(entry, options)) {
      const std::string name = entry.column_for(input);
      const SharedSeries column = table.find(name);
      if (column && column->times()) types.push_back({name, Type::Int64});
    }
  }
  return types;
}

Selection columns_needed(const Job& job, const JobOptions& options) {
  Selection selection{.along_axis = true, .dialect = options.dialect};
  for (const auto& [entry, scan] : job.operators) {
    for (const Field& input : scan.analysis().inputs) {
      selection.columns.push_back(entry.column_for(input.name));
    }
    for (const std::string& name : columns_used(entry.segments)) {
      selection.columns.push_back(name);
      selection.keys.push_back(name);
    }
    // Unless it is an input too, it may have just a value for each step of the axis.
    if (entry.on && std::ranges::count(selection.columns, *entry.on) == 0) {
      selection.columns.push_back(*entry.on);
      selection.keys.push_back(*entry.on);
    }
    selection.along_axis = selection.along_axis && entry.segments.axis;
    if (entry.segments.offsets) selection.not_columns.push_back(*entry.segments.offsets);
  }
  return selection;
}

}  // namespace

Job load_job(const JobOptions& options) {
  std::vector<ConfigEntry> entries = read_entries(options.op);
  int threads = 0;
  for (ConfigEntry& entry : entries) {
    override_entry(entry, options);
    threads = std::max(threads, entry.threads);
  }
  Job job{Engine({.threads = threads}), {}};
  const std::vector<ConfigEntry> bound = with_bindings(entries, options.op);
  if (options.input && !is_folder(*options.input))
    job.table = table_for_expressions(bound, options);
  try {
    job.operators = load_operators(job.engine, entries, options.op,
                                   job.table ? types_of_times(bound, *job.table, options.op)
                                             : stored_types(options.input.value_or("-")));
  } catch (const Error& error) {
    // An expression takes a forgotten parameter for a column, which can make its start seem at
    // fault.
    if (error.code() != "start" || !options.input) throw;
    const std::optional<Table> table =
        job.table ? job.table : table_for_expressions(bound, options);
    for (const ConfigEntry& entry : bound) {
      for (const std::string& name : expression_inputs(entry, options.op))
        find_input(*table, entry, name);
    }
    throw;
  }
  assign_meanings(job.operators, options.meanings);
  for (const Operator& op : job.operators) print_warnings(op);
  return job;
}

Job prepare_job(const JobOptions& options) {
  Job job = load_job(options);
  for (Operator& op : job.operators)
    op.entry.device = within(op.entry, [&] { return choose_device(op.entry.device); });
  return job;
}

Table input_table(const Job& job, const JobOptions& options, bool all) {
  if (job.table) return *job.table;
  Selection selection = columns_needed(job, options);
  selection.all = all;
  return load_table(options.input.value(), selection);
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

std::vector<Field> state_fields(const Analysis& analysis) {
  std::vector<Field> fields = analysis.state;
  fields.push_back({"started", Type::Bool});
  return fields;
}

}  // namespace scanjit::cli
