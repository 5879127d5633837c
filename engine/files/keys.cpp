// Reads order columns, which may hold times as text, and copies cells.
#include "engine/files/keys.hpp"

#include <algorithm>
#include <cstring>

#include "engine/files/failure.hpp"
#include "engine/files/text.hpp"
#include "engine/files/time_series.hpp"

namespace scanjit::files {

KeyColumns as_keys(const Columns& columns) {
  KeyColumns keys;
  for (const SharedSeries& column : columns) keys.push_back(column->as_key());
  return keys;
}

Values numbers_of(const Series& column) {
  if (const Array* values = column.array())
    return column.read(is_half(values->type()) ? Type::Float32 : values->type());
  try {
    return column.read(Type::Int64);  // A double would merge neighbouring nanoseconds.
  } catch (const Error&) {
    return column.read(Type::Float64);
  }
}

Array order_of(const Columns& columns) {
  std::vector<Array> memory;
  KeyColumns keys;
  for (const SharedSeries& column : columns) {
    const SharedSeries times = column->times();
    const Values values = numbers_of(times ? *times : *column);
    if (columns.size() == 1 && values.nulls.empty()) return values.array;
    memory.insert(memory.end(), {values.array, values.validity()});
    keys.push_back({.values = values.array,
                    .validity = static_cast<const std::uint8_t*>(memory.back().data())});
  }
  return rank_keys(keys);
}

SharedSeries gather(const Columns& parts, const Rows& rows) {
  const auto locate = [&](std::size_t row) {
    auto part = parts.begin();
    for (; row >= (*part)->size(); ++part) row -= (*part)->size();
    return std::pair(part->get(), row);
  };
  const Array* model = parts.front()->array();
  const Clock* clock = parts.front()->clock();
  const auto counts_alike = [&](const Clock* other) {
    return clock == nullptr || other == nullptr
               ? clock == other
               : clock->tick == other->tick && clock->durations == other->durations;
  };
  const bool numbers = model != nullptr && std::ranges::all_of(parts, [&](const auto& part) {
                         return part->array() != nullptr &&
                                part->array()->type() == model->type() &&
                                counts_alike(part->clock());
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
  if (clock != nullptr) return time_series(parts.front()->name(), values, *clock);
  return array_series(parts.front()->name(), values);
}

}  // namespace scanjit::files
