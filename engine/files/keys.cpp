// Reads order columns, which may hold times as text, and copies cells.
#include "engine/files/keys.hpp"

#include <algorithm>
#include <cstring>

#include "engine/files/failure.hpp"
#include "engine/files/text.hpp"
#include "engine/files/times.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

[[noreturn]] void refuse_order(const Series& column, std::size_t row, std::string_view why) {
  NumberBuffer buffer{};
  refuse("{}: cannot order by {}: {}", column.place(row), quote(column.text(row, buffer)), why);
}

constexpr std::string_view kOrderForms =
    "every row needs a number, or every row an ISO 8601 time such as 2024-03-09 or "
    "2024-03-09T14:05:00Z";

/// In microseconds, which span every year, unless a time is finer than that.
Array order_of_times(const Series& column) {
  std::vector<Time> times;
  NumberBuffer buffer{};
  for (std::size_t row = 0; row < column.size(); ++row) {
    const std::optional<Time> time = parse_time(column.text(row, buffer));
    if (!time) refuse_order(column, row, kOrderForms);
    times.push_back(*time);
    if (time->zoned != times.front().zoned) {
      refuse_order(column, row, "some times have a zone and others have none");
    }
  }
  const bool fine = std::ranges::any_of(times, [](Time t) { return t.nanoseconds % 1000 != 0; });
  const std::int64_t unit = fine ? 1 : 1000;
  std::vector<std::int64_t> ticks;
  for (const Time& time : times) {
    if (fine && std::abs(time.seconds) > 9'000'000'000) {
      refuse_order(column, ticks.size(), "it is too far from 1970 to be counted in nanoseconds");
    }
    ticks.push_back((time.seconds * (1'000'000'000 / unit)) + (time.nanoseconds / unit));
  }
  return {ticks, Device::cpu()};
}

bool all_integers(const Series& column) {
  NumberBuffer buffer{};
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!parse_scalar(column.text(row, buffer), Type::Int64)) return false;
  }
  return true;
}

}  // namespace

KeyColumns as_keys(const Columns& columns) {
  KeyColumns keys;
  for (const SharedSeries& column : columns) keys.push_back(column->as_key());
  return keys;
}

Array order_of(const Series& column) {
  if (const Array* values = column.array()) {
    const Type type = values->type();
    if (type != Type::Float32 && type != Type::Float64 && !is_half(type)) return *values;
  } else if (all_integers(column)) {
    return column.as(Type::Int64);  // A double would merge neighbouring nanoseconds.
  } else {
    NumberBuffer buffer{};
    const std::string_view first = column.text(0, buffer);
    if (!parse_number<double>(first) && !has_decimal_comma(first)) return order_of_times(column);
  }
  Array numbers = column.as(Type::Float64);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (std::isnan(static_cast<double*>(numbers.data())[row]))
      refuse_order(column, row, kOrderForms);
  }
  return numbers;
}

SharedSeries gather(const Columns& parts, const Rows& rows) {
  const auto locate = [&](std::size_t row) {
    auto part = parts.begin();
    for (; row >= (*part)->size(); ++part) row -= (*part)->size();
    return std::pair(part->get(), row);
  };
  const Array* model = parts.front()->array();
  const bool numbers = model != nullptr && std::ranges::all_of(parts, [&](const auto& part) {
                         return part->array() != nullptr && part->array()->type() == model->type();
                       });
  if (!numbers) {
    Names cells;
    NumberBuffer buffer{};
    for (const std::size_t wanted : rows) {
      const auto [part, row] = locate(wanted);
      cells.emplace_back(part->key(row, buffer));
    }
    return text_series(parts.front()->name(), cells);
  }
  const Array values(model->type(), rows.size());
  const std::size_t width = size_of(values.type());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [part, row] = locate(rows[i]);
    std::memcpy(static_cast<char*>(values.data()) + (i * width),
                static_cast<const char*>(part->array()->data()) + (row * width), width);
  }
  return array_series(parts.front()->name(), values);
}

}  // namespace scanjit::files
