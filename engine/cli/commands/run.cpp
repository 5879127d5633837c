// `scanjit run`: reads a table once, scans it with each operator and writes the result.
#include <algorithm>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"
#include "engine/cli/continuation.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/json.hpp"
#include "engine/cli/state.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

/// Whether the outputs have a row for each of the input's.
bool keeps_rows(const Operator& op) {
  return op.entry.mode != Mode::Final && !op.scan.analysis().compacts;
}

void require_one_table(const Job& job) {
  const Operator& first = job.operators.front();
  for (const Operator& op : std::span(job.operators).subspan(1)) {
    const bool reduce_alike = first.entry.mode == Mode::Final && op.entry.mode == Mode::Final &&
                              first.entry.segments == op.entry.segments;
    if (reduce_alike || (keeps_rows(first) && keeps_rows(op))) continue;
    within(op.entry, [&] {
      refuse("its rows and those of entry {} do not make one table; run each alone, as CONFIG:NAME",
             quote(first.entry.name));
    });
  }
}

void require_separate_destinations(const RunOptions& options,
                                   const std::vector<OperatorSet>& sets) {
  std::vector<std::filesystem::path> taken = {options.output};
  if (options.job.input != "-") taken.emplace_back(options.job.input.value());
  for (const OperatorSet& set : sets) {
    const std::optional<std::filesystem::path>& path = set.front()->entry.final_state;
    if (!path) continue;
    if (std::ranges::any_of(taken, [&](const auto& other) { return same_place(*path, other); })) {
      throw BadUsage(fmt::format(
          "the final state needs a place of its own, but {} is the INPUT, the OUTPUT, or the state "
          "of an entry with other segments or another initial state",
          path->string()));
    }
    taken.push_back(*path);
  }
}

/// For each kept row, the keys of its segment, or else that segment's number.
Columns labels_of_kept_rows(const TableSegments& divided, const Array& kept_offsets) {
  if (divided.whole) return {};
  const std::vector<std::int64_t> offsets = kept_offsets.to_vector<std::int64_t>();
  Rows segments;
  for (std::size_t i = 0; i < divided.count; ++i) segments.resize(offsets[i + 1], i);
  if (divided.keys.empty()) return {array_series("segment", Array(segments, Device::cpu()))};
  Columns labels;
  for (const SharedSeries& key : divided.keys) labels.push_back(gather({key}, segments));
  return labels;
}

OutputTable result_table(const std::filesystem::path& path, const Table& table,
                         const Operator& first, const TableSegments& divided,
                         const std::vector<Outcome>& outcomes) {
  const bool csv = is_csv(path);
  const bool compacts = first.scan.analysis().compacts;
  OutputTable result{.path = path, .shape = table.shape};
  if (compacts && divided.shares_keys())
    refuse(
        "the rows that 'keep' takes from several lines cannot be labelled by keys; give --offsets");
  if (csv && (keeps_rows(first) ? !table.own_shapes.empty() : divided.shares_keys()))
    refuse("columns of different shapes do not make a CSV table; write to a folder");
  if (compacts) {
    result.shape = {outcomes.front().outputs.front()->size()};
    if (csv || !divided.keys.empty()) {
      result.columns = labels_of_kept_rows(divided, outcomes.front().kept_offsets);
    }
  } else if (first.entry.mode == Mode::Final) {
    result.shape = divided.shape;
    result.columns = divided.keys;
  } else if (csv) {
    result.columns = table.columns;
    for (const SharedSeries& column : table.columns) result.header.push_back(column->name());
  }
  for (const Outcome& outcome : outcomes) {
    result.columns.insert(result.columns.end(), outcome.outputs.begin(), outcome.outputs.end());
  }
  if (compacts && !csv && !divided.whole) {
    result.columns.push_back(array_series("offsets", outcomes.front().kept_offsets));
  }

  Names fresh;
  for (const SharedSeries& column : std::span(result.columns).subspan(result.header.size())) {
    fresh.push_back(column->name());
  }
  fresh = unique_names(fresh, !csv && same_place(path, table.origin) ? table.names : result.header);
  result.header.insert(result.header.end(), fresh.begin(), fresh.end());
  return result;
}

}  // namespace

void run(const RunOptions& options) {
  const Job job = prepare_job(options.job);
  const Operator& first = job.operators.front();
  const std::vector<OperatorSet> sets = operators_by_state(job);
  require_one_table(job);
  require_separate_destinations(options, sets);

  const Table table = input_table(job, options.job, is_csv(options.output) && keeps_rows(first));

  std::vector<Outcome> outcomes(job.operators.size());
  std::vector<OutputTable> tables;
  TableSegments divided;  // Where the result depends on it, every set has the same one.
  for (const OperatorSet& set : sets) {
    const ConfigEntry& entry = set.front()->entry;
    divided = within(entry, [&] { return divide(entry.segments, table); });
    const SavedState state = within(entry, [&] { return SavedState(set, table, divided); });
    Columns finals;
    for (std::size_t i = 0; i < set.size(); ++i) {
      const Operator& op = *set[i];
      Columns own = state.initial(i);
      outcomes[&op - &first] =
          within(op.entry, [&] { return continue_from(own, op, table, divided); });
      finals.insert(finals.end(), own.begin(), own.end());
    }
    if (entry.final_state) tables.push_back(state.updated(finals));
  }
  tables.insert(tables.begin(), result_table(options.output, table, first, divided, outcomes));
  save_tables(tables);

  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const Operator& op = job.operators[i];
    const Stats& stats = outcomes[i].stats;
    if (op.entry.stats)
      print_aside(stats_json(op, stats, to_string(stats.device), outcomes[i].run_ms));
  }
}

}  // namespace scanjit::cli
