// Columns of times or durations.
#pragma once

#include <functional>

#include "engine/files/table.hpp"
#include "engine/files/times.hpp"

namespace scanjit::files {

/// Says where a row is, to start a message.
using Places = std::function<std::string(std::size_t row)>;

/// `counts` are Int64, in host memory.
SharedSeries time_series(std::string name, Array counts, Clock clock, Places places);
SharedSeries time_series(std::string name, Array counts, Clock clock, std::string origin = {});

/// A column of text as times: in microseconds, or in nanoseconds if it has any. Null if its first
/// cell that is not null is no time. Without an `order`, the column has to show its own.
SharedSeries read_times(const Series& text, std::optional<DateOrder> order, Places places);

/// What a column of times is counted in: `tick`, or by default an array's own, and for text
/// microseconds, so that the unit never depends on the cells.
Tick tick_for(const Series& column, std::optional<Tick> tick);

/// A column as an operator reads it. If it holds times, they are counted as `tick_for` says.
SharedSeries in_ticks(const SharedSeries& column, std::optional<Tick> tick);

}  // namespace scanjit::files
