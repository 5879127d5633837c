// Gives an output the clock of the operator's inputs.
#include "engine/cli/meanings.hpp"

#include <algorithm>
#include <cctype>

#include "engine/cli/job.hpp"
#include "engine/files/time_series.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

using Meaning = ConfigEntry::Meaning;

Meaning parse_meaning(const std::string& text) {
  if (text == "time") return Meaning::Time;
  if (text == "duration") return Meaning::Duration;
  if (text == "number") return Meaning::Number;
  throw BadUsage(fmt::format("--as takes time, duration or number, not {}", quote(text)));
}

/// Whether an expression only picks among its inputs, as `max(acc, t)` does, or if `adds` also adds
/// them up.
bool keeps_unit(std::string_view source, const Analysis& analysis, bool adds) {
  Names words = {"", "acc", "max", "min", "fmax", "fmin", "std"};
  for (const Field& input : analysis.inputs) words.push_back(input.name);
  const std::string_view marks = adds ? "(),:+-" : "(),:";
  std::string word;
  for (const char c : std::string(source) + ' ') {
    if (std::isspace(static_cast<unsigned char>(c)) == 0 &&
        marks.find(c) == std::string_view::npos) {
      word += c;
    } else if (std::ranges::count(words, std::exchange(word, "")) == 0) {
      return false;
    }
  }
  return true;
}

std::optional<Clock> plain_clock(const Operator& op, const Columns& inputs) {
  const Clock* first = inputs.empty() ? nullptr : inputs.front()->clock();
  const auto is_alike = [&](const SharedSeries& input) {
    const Clock* own = input->clock();
    return own != nullptr && own->tick == first->tick && own->durations == first->durations &&
           own->zoned == first->zoned;
  };
  if (first == nullptr || !std::ranges::all_of(inputs, is_alike)) return std::nullopt;
  if (!keeps_unit(op.entry.source, op.scan.analysis(), first->durations)) return std::nullopt;
  return *first;
}

Clock stated_clock(bool durations, const Columns& inputs, Tick otherwise) {
  std::optional<Clock> found;
  for (const SharedSeries& input : inputs) {
    const Clock* own = input->clock();
    if (own == nullptr) continue;
    if (!found || found->durations != durations) found = *own;
  }
  if (found && found->durations == durations) return *found;
  const Tick tick = found ? found->tick : otherwise;
  return {.tick = tick, .durations = durations, .shown = std::min(tick, Tick::Second)};
}

/// A mean of times falls between two ticks, and takes the nearer.
Array counts_of(const Series& numbers) {
  const Array* stored = numbers.array();
  Array counts(Type::Int64, numbers.size());
  with_type(stored->type(), [&]<class T>(std::type_identity<T>) {
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      const long double value = static_cast<const T*>(stored->data())[row];
      const auto count =
          numbers.is_null(row) ? kNotATime : convert_exactly<std::int64_t>(std::nearbyint(value));
      if (!count) {
        refuse("{0} is {1} at row {2}, which is no time; give --as {0}=number", numbers.name(),
               static_cast<double>(value), row);
      }
      static_cast<std::int64_t*>(counts.data())[row] = *count;
    }
  });
  return counts;
}

}  // namespace

void assign_meanings(std::vector<Operator>& operators, const Assignments& meanings) {
  for (const auto& [name, text] : meanings) {
    const Meaning meaning = parse_meaning(text);
    Names known;
    for (auto& [entry, scan] : operators) {
      const Names own = entry.names_for(scan.analysis().outputs);
      if (std::ranges::count(own, name) > 0) entry.meanings[name] = meaning;
      known.insert(known.end(), own.begin(), own.end());
    }
    if (std::ranges::count(known, name) == 0)
      refuse("the result has no output {}; {}", quote(name), alternatives(name, known));
  }
}

void require_one_clock(const Columns& inputs) {
  const auto has_hours = [](const Clock& clock) {
    return !clock.durations && clock.shown > Tick::Day;
  };
  for (const SharedSeries& one : inputs) {
    for (const SharedSeries& other : inputs) {
      const Clock* a = one->clock();
      const Clock* b = other->clock();
      if (a == nullptr || b == nullptr) continue;
      if (a->tick != b->tick) {
        refuse(
            "{} counts {} and {} counts {}, and the operator would see only those counts; give "
            "--time-unit",
            quote(one->name()), name_of(a->tick), quote(other->name()), name_of(b->tick));
      }
      if (a->zoned && !b->zoned && has_hours(*b)) {
        refuse(
            "the times in {} have a zone and those in {} have none; write both with one, or "
            "neither",
            quote(one->name()), quote(other->name()));
      }
    }
  }
}

std::string_view time_unit_of(const Operator& op, const Table& table) {
  for (const Field& input : op.scan.analysis().inputs) {
    const SharedSeries column = find_input(table, op.entry, input.name);
    if (column->times()) return name_of(tick_for(*column, table.tick));
  }
  return "";
}

SharedSeries with_meaning(const Operator& op, std::size_t index, const SharedSeries& numbers,
                          const Columns& inputs, std::optional<Tick> tick) {
  const auto& meanings = op.entry.meanings;
  auto stated = meanings.find(numbers->name());
  if (stated == meanings.end()) stated = meanings.find(op.scan.analysis().outputs[index].name);
  std::optional<Clock> clock;
  if (stated == meanings.end()) {
    clock = plain_clock(op, inputs);
  } else if (stated->second != Meaning::Number) {
    clock = stated_clock(stated->second == Meaning::Duration, inputs, tick.value_or(Tick::Micro));
  }
  return clock ? time_series(numbers->name(), counts_of(*numbers), *clock) : numbers;
}

}  // namespace scanjit::cli
