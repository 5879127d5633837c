// `scanjit run`: reads a table, scans it and writes the result.
#include <chrono>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/io/file.hpp"
#include "engine/cli/io/formats.hpp"
#include "engine/cli/json.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

Array move_to(const Array& array, Device device) {
  return array.device() == device ? array : Array(array, device);
}

Selection columns_needed(const RunOptions& options, const Operator& op) {
  Selection selection{.columns = key_columns(options.segments),
                      .all = repeats_input(options.output),
                      .not_a_column = options.segments.offsets.value_or("")};
  for (const Binding& binding : op.bindings) selection.columns.push_back(binding.column);
  return selection;
}

Array read_input(const Table& table, const Binding& binding) {
  const Series* column = table.find(binding.column);
  if (column == nullptr) {
    refuse("{}. Name the column for input {} with --bind {}=COLUMN", table.lacks(binding.column),
           quote(binding.input.name), binding.input.name);
  }
  return column->as(binding.input.type);
}

struct Outcome {
  Columns outputs{};
  Stats stats{};
  double run_ms = 0;
};

Outcome scan_table(const Operator& op, const Table& table, const Segments& segments,
                   Device device) {
  const std::vector<Field>& fields = op.scan.analysis().outputs;
  Request request{.segments = segments, .parameters = op.parameters};
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  for (const Binding& binding : op.bindings) {
    inputs.push_back(move_to(read_input(table, binding), device));
    request.inputs.push_back({binding.input.name, inputs.back()});
  }
  for (const Field& field : fields) {
    outputs.emplace_back(field.type, table.rows, device);
    request.outputs.push_back({field.name, outputs.back()});
  }

  const Stats prepared = op.scan.prepare(request);
  const auto start = std::chrono::steady_clock::now();
  const Result result = op.scan.run(request);
  result.wait();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;

  Outcome outcome{.stats = result.stats(), .run_ms = took.count()};
  outcome.stats.cache = prepared.cache;
  outcome.stats.compile_ms = prepared.compile_ms;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    outcome.outputs.push_back(array_series(fields[i].name, move_to(outputs[i], Device::cpu())));
  }
  return outcome;
}

}  // namespace

void run(const RunOptions& options) {
  const Engine engine({.threads = options.threads});
  const Operator op = load_operator(engine, options.op);
  print_warnings(op.scan.analysis());
  const Device device = choose_device(options.device);

  const Table table = read_table(options.input, columns_needed(options, op));
  const OwnedSegments segments = make_segments(options.segments, table, device);
  const Outcome outcome = scan_table(op, table, segments.view, device);
  write_result(options.output, table, outcome.outputs);

  if (options.stats) {
    print_aside(stats_json(outcome.stats, op.scan.analysis().analysis_ms, outcome.run_ms));
  }
}

}  // namespace scanjit::cli
