// `scanjit check`: runs each operator beside the plain loop, and reports how far apart they are.
#include <algorithm>
#include <numeric>
#include <random>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/comparison.hpp"
#include "engine/cli/console.hpp"
#include "engine/cli/continuation.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/state.hpp"
#include "engine/files/time_series.hpp"
#include "engine/files/wording.hpp"
#include "scanjit/times.hpp"

namespace scanjit::cli {
namespace {

constexpr std::size_t kGeneratedRows = 100'003;
constexpr std::size_t kLongSegment = 40'001;

/// The first long segment is positive, so that logarithms and roots are tested somewhere.
Array generated_column(Type type, std::mt19937_64& random) {
  Array values(type, kGeneratedRows);
  with_type(type, [&]<class T>(std::type_identity<T>) {
    for (std::size_t row = 0; row < kGeneratedRows; ++row) {
      const std::uint64_t bits = random();
      const double unit = static_cast<double>((bits >> 11) + 1) * 0x1p-53;
      const int sign = std::is_signed_v<T> && row >= kLongSegment && (bits & 1) != 0 ? -1 : 1;
      T& value = static_cast<T*>(values.data())[row];
      if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(sign * unit);
      } else {
        // Mostly small, as flags and counts are; sometimes any character.
        const int limit = std::is_same_v<T, bool> ? 2 : (bits & 6) != 0 ? 10 : 128;
        value = static_cast<T>(sign * static_cast<std::int64_t>((bits >> 3) % limit));
      }
    }
  });
  return values;
}

/// One row in twenty, if the operator is to pass over them.
Array generated_nulls(Nulls nulls, std::mt19937_64& random) {
  if (nulls == Nulls::Nan) return {};
  Array flags(Type::Bool, kGeneratedRows);
  std::generate_n(static_cast<bool*>(flags.data()), flags.size(),
                  [&] { return random() % 20 == 0; });
  return flags;
}

/// What a window is measured on. It rises so that about twenty rows are in one, some of them tied.
SharedSeries generated_on(const ConfigEntry& entry, std::mt19937_64& random) {
  const auto steps = [&](auto step) {
    std::vector<decltype(step)> values = {0};
    while (values.size() < kGeneratedRows)
      values.push_back(values.back() + (step * static_cast<int>(random() % 3)));
    return Array(values, Device::cpu());
  };
  if (const auto* width = std::get_if<Scalar>(&entry.window.value()))
    return array_series(*entry.on, steps(width->as<double>().value() / 20));
  const std::int64_t width = ticks_in(std::get<std::string>(*entry.window), "ms");
  return time_series(*entry.on, steps((width / 20) + 1), {.tick = Tick::Milli});
}

struct Data {
  Table table;
  TableSegments divided;
};

/// Two long segments, and then short and empty ones. The same on every run.
Data generate(const Operator& op) {
  std::mt19937_64 random(1);
  Table table{.origin = "generated data", .rows = kGeneratedRows, .shape = {kGeneratedRows}};
  for (const Field& input : op.scan.analysis().inputs) {
    const Array values = generated_column(input.type, random);
    table.columns.push_back(
        array_series(input.name, values, {}, generated_nulls(op.entry.options.nulls, random)));
  }
  if (op.entry.on) table.columns.push_back(generated_on(op.entry, random));
  std::vector<std::int64_t> offsets = {0, kLongSegment, 2 * kLongSegment};
  while (std::cmp_less(offsets.back(), kGeneratedRows)) {
    offsets.push_back(std::min(offsets.back() + (random() % 40), kGeneratedRows));
  }
  return {table, divide_at({offsets, Device::cpu()})};
}

/// On a CPU, `auto` may take the loop for so few rows, and the check would then show nothing.
Operator in_parallel(const Engine& engine, Operator op) {
  Options& options = op.entry.options;
  if (options.strategy != Strategy::Auto || op.entry.device != Device::cpu()) return op;
  const Analysis& analysis = op.scan.analysis();
  if (analysis.large) return op;
  const bool scans = analysis.parallel && !(options.exact && analysis.rounds);
  options.strategy = scans ? Strategy::Scan : Strategy::Speculative;
  return {op.entry, op.entry.compile(engine)};
}

/// A loop over the rows' numbers finds each one's predecessor, whatever form the segments have.
RowOrder order_of_rows(const Engine& engine, const Data& data, Direction direction) {
  std::vector<std::int64_t> numbers(data.table.rows);
  std::vector<std::int64_t> before(numbers.size(), -1);
  std::iota(numbers.begin(), numbers.end(), 0);
  engine
      .compile("int64_t init() { return -1; } int64_t step(int64_t, int64_t row) { return row; }",
               {.strategy = Strategy::Serial})
      .run({.inputs = {{"row", numbers}},
            .outputs = {{"out", before}},
            .segments = data.divided.segments,
            .mode = Mode::Exclusive,
            .direction = direction})
      .wait();
  std::vector<std::int64_t> after(numbers.size(), -1);
  for (const std::int64_t row : numbers) {
    if (before[row] >= 0) after[before[row]] = row;
  }
  RowOrder order;
  for (const std::int64_t head : numbers) {
    if (before[head] >= 0) continue;
    order.emplace_back();
    for (std::int64_t row = head; row >= 0; row = after[row]) order.back().push_back(row);
  }
  return order;
}

RowOrder order_of_outputs(const Engine& engine, const Operator& op, const Data& data,
                          const Outcome& loop) {
  if (op.entry.mode == Mode::Final) return {};
  if (!op.scan.analysis().compacts) return order_of_rows(engine, data, op.entry.direction);
  const auto offsets = loop.kept_offsets.to_vector<std::int64_t>();
  RowOrder order;
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    std::vector<std::size_t>& rows = order.emplace_back(offsets[i + 1] - offsets[i]);
    std::iota(rows.begin(), rows.end(), offsets[i]);
  }
  return order;
}

/// Prints the report, and returns whether the operator passed.
bool check_operator(const Engine& engine, const Operator& op, const Data& data,
                    const Columns& initial_state) {
  ConfigEntry plain = op.entry;
  plain.options.strategy = Strategy::Serial;
  plain.device = Device::cpu();
  const Operator loop{plain, plain.compile(engine)};
  const auto scan = [&](Operator which) {
    // Errors are measured on the operator's own numbers.
    for (const std::string& name : which.entry.names_for(which.scan.analysis().outputs))
      which.entry.meanings[name] = ConfigEntry::Meaning::Number;
    Columns state = initial_state;
    return within(op.entry, [&] { return continue_from(state, which, data.table, data.divided); });
  };
  const Outcome got = scan(op);
  const Outcome wanted = scan(loop);
  const Comparison comparison = compare(
      op.scan.analysis(), got, wanted, order_of_outputs(engine, op, data, wanted), data.table.rows);
  print(
      fmt::format("{}{} on {} beside the loop on cpu: {} of {} in {}, {} repaired\n{}",
                  op.entry.name.empty() ? "" : op.entry.name + ": ", to_string(got.stats.strategy),
                  to_string(got.stats.device), count_of(data.table.rows, "row"), data.table.origin,
                  count_of(data.divided.count, "segment"), got.stats.repaired, comparison.report));
  return comparison.passed;
}

}  // namespace

void check(const JobOptions& options) {
  const Job job = prepare_job(options);
  bool passed = true;
  if (options.input) {
    const Table table = input_table(job, options);
    for (const OperatorSet& set : operators_by_state(job)) {
      const ConfigEntry& entry = set.front()->entry;
      const Data data{table, within(entry, [&] { return divide(entry.segments, table); })};
      const SavedState state =
          within(entry, [&] { return SavedState(set, data.table, data.divided); });
      for (std::size_t i = 0; i < set.size(); ++i) {
        passed &= check_operator(job.engine, *set[i], data, state.initial(i));
      }
    }
  } else {
    for (Operator op : job.operators) {
      op.entry.bindings.clear();
      if (op.entry.on) op.entry.on = "the window's column";  // No input can have this name.
      passed &= check_operator(job.engine, in_parallel(job.engine, op), generate(op), {});
    }
  }
  if (!passed) refuse("the result is not the loop's; --exact allows only plans that give its bits");
}

}  // namespace scanjit::cli
