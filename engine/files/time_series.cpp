// Counts of ticks that know their clock, and how text becomes them.
#include "engine/files/time_series.hpp"

#include <algorithm>

#include "engine/files/failure.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

std::span<std::int64_t> counts_in(const Array& array) {
  return {static_cast<std::int64_t*>(array.data()), array.size()};
}

[[noreturn]] void refuse_cell(const Series& column, std::size_t row, std::string_view why) {
  NumberBuffer buffer{};
  refuse("{}: {} {}", column.place(row), quote(column.text(row, buffer)), why);
}

class TimeSeries final : public Series {
 public:
  TimeSeries(std::string name, Array counts, Clock clock, Places places)
      : Series(std::move(name), counts.size()),
        array_(std::move(counts)),
        counts_(counts_in(array_)),
        clock_(clock),
        places_(std::move(places)) {
    for (const std::int64_t count : counts_) {
      if (clock_.shown >= clock_.tick) break;
      if (count != kNotATime) clock_.shown = std::max(clock_.shown, clock_.precision(count));
    }
  }

  [[nodiscard]] Values read(Type type) const override {
    Values values{Array(type, size())};
    with_type(type, [&]<class T>(std::type_identity<T>) {
      for (std::size_t row = 0; row < size(); ++row) {
        const std::optional<T> value =
            is_null(row) ? values.null<T>(row) : convert_exactly<T>(counts_[row]);
        if (!value) {
          refuse_cell(*this, row,
                      fmt::format("is {} {}, which {} cannot hold exactly; read it as int64",
                                  counts_[row], name_of(clock_.tick), to_string(type)));
        }
        static_cast<T*>(values.array.data())[row] = *value;
      }
    });
    return values;
  }

  [[nodiscard]] const Array* array() const override { return &array_; }
  [[nodiscard]] const Clock* clock() const override { return &clock_; }
  [[nodiscard]] SharedSeries times() const override { return shared_from_this(); }
  [[nodiscard]] bool is_null(std::size_t row) const override { return counts_[row] == kNotATime; }
  [[nodiscard]] std::string place(std::size_t row) const override { return places_(row); }

  [[nodiscard]] std::string_view text(std::size_t row, NumberBuffer& buffer) const override {
    return is_null(row) ? "" : clock_.text(counts_[row], clock_.shown, buffer);
  }

  [[nodiscard]] std::string_view key(std::size_t row, NumberBuffer& buffer) const override {
    return is_null(row) ? "" : clock_.text(counts_[row], clock_.precision(counts_[row]), buffer);
  }

  /// As text, so that a time is the same key in any unit, and in a saved state's CSV.
  [[nodiscard]] KeyColumn as_key() const override {
    NumberBuffer buffer{};
    for (std::size_t row = key_ends_.size() - 1; row < size(); ++row) {
      keys_ += key(row, buffer);
      key_ends_.push_back(keys_.size());
    }
    return {TextColumn{size(), [this](std::size_t row) {
                         return std::string_view(&keys_[key_ends_[row]],
                                                 &keys_[key_ends_[row + 1]]);
                       }}};
  }

 private:
  Array array_;
  std::span<const std::int64_t> counts_;
  Clock clock_;
  Places places_;
  mutable std::string keys_;
  mutable std::vector<std::size_t> key_ends_ = {0};
};

std::int64_t count_in(Tick tick, Nanoseconds time, const Series& column, std::size_t row) {
  const Nanoseconds count = time / length_of(tick);
  if (count * length_of(tick) != time) {
    refuse_cell(column, row,
                fmt::format("is not a whole number of {}; give a shorter --time-unit, such as ns",
                            name_of(tick)));
  }
  if (count <= kNotATime || count > std::numeric_limits<std::int64_t>::max())
    refuse_cell(column, row, fmt::format("is too far out to be counted in {}", name_of(tick)));
  return static_cast<std::int64_t>(count);
}

/// A day over 12 shows which field is the day. Nothing shows which is a year of two digits.
DateOrder order_shown(const Series& column, const Rows& rows) {
  NumberBuffer buffer{};
  std::optional<std::size_t> unclear;
  for (const std::size_t row : rows) {
    const std::string_view cell = column.text(row, buffer);
    const std::optional<Time> day_first = parse_time(cell, DateOrder::DayFirst);
    if (day_first && !day_first->ordered) continue;
    const std::optional<Time> month_first = parse_time(cell, DateOrder::MonthFirst);
    const std::optional<Time> either = day_first ? day_first : month_first;
    if (!either || either->short_year) return DateOrder::DayFirst;  // It will be refused.
    if (!day_first || !month_first) return day_first ? DateOrder::DayFirst : DateOrder::MonthFirst;
    if (!unclear && day_first->nanoseconds != month_first->nanoseconds) unclear = row;
  }
  if (unclear) {
    refuse_cell(column, *unclear,
                "may have its day or its month first, and no other cell shows which; give --dates "
                "dmy or --dates mdy");
  }
  return DateOrder::DayFirst;
}

std::vector<Time> parse_times(const Series& column, const Rows& rows,
                              std::optional<DateOrder> given) {
  std::optional<DateOrder> order = given;
  NumberBuffer buffer{};
  std::vector<Time> times;
  times.reserve(rows.size());
  for (const std::size_t row : rows) {
    const std::string_view cell = column.text(row, buffer);
    std::optional<Time> time = parse_time(cell, order.value_or(DateOrder::DayFirst));
    if (!order && (!time || time->ordered)) {
      order = order_shown(column, rows);
      time = parse_time(cell, *order);
    }
    if (!time && !is_time(cell))
      refuse_cell(column, row,
                  fmt::format("is not a time, as the column's first cell is; {}",
                              row + 1 == column.size()
                                  ? "if its row is a total or a note, give --skip-footer"
                                  : "if it stands for none, give --na"));
    if (!time && given) refuse_cell(column, row, "is not a date in the order of --dates");
    if (!time || (time->short_year && !given)) {
      refuse_cell(column, row,
                  "is a date whose fields' order the column does not settle; write them all alike, "
                  "and give --dates dmy, mdy or ymd");
    }
    times.push_back(*time);
    if (time->duration != times.front().duration)
      refuse_cell(column, row, "is in a column with both dates and durations");
    if (time->zoned != times.front().zoned)
      refuse_cell(column, row, "is in a column where some times have a zone and others have none");
  }
  return times;
}

}  // namespace

SharedSeries time_series(std::string name, Array counts, Clock clock, Places places) {
  return std::make_shared<TimeSeries>(std::move(name), std::move(counts), clock, std::move(places));
}

SharedSeries time_series(std::string name, Array counts, Clock clock, std::string origin) {
  return time_series(std::move(name), std::move(counts), clock,
                     [origin = std::move(origin)](std::size_t row) {
                       return fmt::format("{}: row {}", origin, row);
                     });
}

SharedSeries read_times(const Series& text, std::optional<DateOrder> order, Places places) {
  NumberBuffer buffer{};
  Rows rows;
  for (std::size_t row = 0; row < text.size(); ++row) {
    if (text.is_null(row)) continue;
    if (rows.empty() && !is_time(text.text(row, buffer))) break;
    rows.push_back(row);
  }
  if (rows.empty()) return nullptr;

  const std::vector<Time> times = parse_times(text, rows, order);
  const bool fine =
      std::ranges::any_of(times, [](const Time& t) { return t.nanoseconds % 1000 != 0; });
  const Clock clock{.tick = fine ? Tick::Nano : Tick::Micro,
                    .durations = times.front().duration,
                    .zoned = times.front().zoned,
                    .shown = std::ranges::any_of(times, &Time::colons) ? Tick::Second : Tick::Day,
                    .colons = std::ranges::all_of(times, &Time::colons)};
  const Array counts(Type::Int64, text.size());
  std::ranges::fill(counts_in(counts), kNotATime);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    counts_in(counts)[rows[i]] = count_in(clock.tick, times[i].nanoseconds, text, rows[i]);
  }
  return time_series(text.name(), counts, clock, std::move(places));
}

Tick tick_for(const Series& column, std::optional<Tick> tick) {
  return tick.value_or(column.clock() != nullptr ? column.clock()->tick : Tick::Micro);
}

SharedSeries in_ticks(const SharedSeries& column, std::optional<Tick> tick) {
  SharedSeries times = column->times();
  if (!times) return column;
  const Clock& own = *times->clock();
  Clock clock = own;
  clock.tick = tick_for(*column, tick);
  if (clock.tick == own.tick) return times;
  const Array counts(*times->array(), Device::cpu());
  for (std::size_t row = 0; row < counts.size(); ++row) {
    std::int64_t& count = counts_in(counts)[row];
    if (count == kNotATime) continue;
    const std::optional<Nanoseconds> time = own.nanoseconds(count);
    if (!time)
      refuse_cell(*column, row, fmt::format("cannot be counted in {}", name_of(clock.tick)));
    count = count_in(clock.tick, *time, *column, row);
  }
  return time_series(column->name(), counts, clock,
                     [column](std::size_t row) { return column->place(row); });
}

}  // namespace scanjit::files
