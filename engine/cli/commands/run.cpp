// `scanjit run`: reads a table once, scans it with each operator and writes the result.
#include <algorithm>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/io/file.hpp"
#include "engine/cli/json.hpp"
#include "engine/cli/state.hpp"
#include "engine/cli/wording.hpp"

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

void require_separate_destinations(const RunOptions& options, const std::vector<Team>& teams) {
  std::vector<std::filesystem::path> taken = {options.output};
  if (options.job.input != "-") taken.emplace_back(options.job.input.value());
  for (const Team& team : teams) {
    const std::optional<std::filesystem::path>& path = team.front()->entry.final_state;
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
Columns labels_of_kept_rows(const Division& division, const Array& kept_offsets) {
  if (division.segments.form() == Segments::Form::Whole) return {};
  const std::vector<std::int64_t> offsets = kept_offsets.to_vector<std::int64_t>();
  Rows segments;
  for (std::size_t i = 0; i < division.count; ++i) segments.resize(offsets[i + 1], i);
  if (division.keys.empty()) return {array_series("segment", Array(segments, Device::cpu()))};
  Columns labels;
  for (const SharedSeries& key : division.keys) labels.push_back(gather({key}, segments));
  return labels;
}

Sheet result_sheet(const std::filesystem::path& path, const Table& table, const Operator& first,
                   const Division& division, const std::vector<Outcome>& outcomes) {
  const bool csv = is_csv(path);
  const bool compacts = first.scan.analysis().compacts;
  Sheet sheet{.path = path, .shape = table.shape};
  if (compacts) {
    sheet.shape = {outcomes.front().outputs.front()->size()};
    if (csv || !division.keys.empty()) {
      sheet.columns = labels_of_kept_rows(division, outcomes.front().kept_offsets);
    }
  } else if (first.entry.mode == Mode::Final) {
    sheet.shape = division.shape;
    sheet.columns = division.keys;
  } else if (csv) {
    sheet.columns = table.columns;
    for (const SharedSeries& column : table.columns) sheet.header.push_back(column->name());
  }
  for (const Outcome& outcome : outcomes) {
    sheet.columns.insert(sheet.columns.end(), outcome.outputs.begin(), outcome.outputs.end());
  }
  if (compacts && !csv && division.segments.form() != Segments::Form::Whole) {
    sheet.columns.push_back(array_series("offsets", outcomes.front().kept_offsets));
  }

  Names fresh;
  for (const SharedSeries& column : std::span(sheet.columns).subspan(sheet.header.size())) {
    fresh.push_back(column->name());
  }
  fresh = unique_names(fresh, !csv && same_place(path, table.origin) ? table.names : sheet.header);
  sheet.header.insert(sheet.header.end(), fresh.begin(), fresh.end());
  return sheet;
}

}  // namespace

void run(const RunOptions& options) {
  const Job job = prepare_job(options.job);
  const Operator& first = job.operators.front();
  const std::vector<Team> teams = teams_of(job);
  require_one_table(job);
  require_separate_destinations(options, teams);

  Selection selection = columns_needed(job, options.job);
  selection.all = is_csv(options.output) && keeps_rows(first);
  const Table table = read_table(options.job.input.value(), selection);

  std::vector<Outcome> outcomes(job.operators.size());
  std::vector<Sheet> sheets;
  Division division;  // Where the result depends on it, every team has the same one.
  for (const Team& team : teams) {
    const ConfigEntry& entry = team.front()->entry;
    division = within(entry, [&] { return divide(entry.segments, table); });
    const SavedState state = within(entry, [&] { return SavedState(team, division); });
    std::vector<Array> finals;
    for (std::size_t i = 0; i < team.size(); ++i) {
      const Operator& op = *team[i];
      Outcome& outcome = outcomes[&op - &first];
      outcome = within(op.entry, [&] { return scan_table(op, table, division, state.initial(i)); });
      finals.insert(finals.end(), outcome.final_state.begin(), outcome.final_state.end());
    }
    if (entry.final_state) sheets.push_back(state.updated(finals));
  }
  sheets.insert(sheets.begin(), result_sheet(options.output, table, first, division, outcomes));
  write_sheets(sheets);

  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const Operator& op = job.operators[i];
    const Stats& stats = outcomes[i].stats;
    if (op.entry.stats)
      print_aside(stats_json(op, stats, to_string(stats.device), outcomes[i].run_ms));
  }
}

}  // namespace scanjit::cli
