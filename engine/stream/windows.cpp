// A window runs over each key's past rows and then the batch's, and the first outputs are dropped.
#include <algorithm>
#include <cmath>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "engine/stream/push.hpp"
#include "scanjit/times.hpp"

namespace scanjit::stream {
namespace {

using engine::refuse;

/// It holds every value of every type.
long double exact(Scalar number) {
  if (number.type() >= Type::Float32) return number.as<double>().value();
  if (number.type() == Type::UInt64) return number.as<std::uint64_t>().value();
  return number.as<std::int64_t>().value();
}

/// Batches, and the programs that share a saved state, need not count time in one unit.
Array in_nanoseconds(Column ticks, const std::string& unit) {
  const std::int64_t tick = ticks_in("1" + unit, "ns");
  const CellReader given(ticks);
  Array times(Type::Int64, ticks.size());
  for (std::size_t row = 0; row < ticks.size(); ++row) {
    const std::optional<std::int64_t> count = given[row].number().as<std::int64_t>();
    if (!count ||
        __builtin_mul_overflow(*count, tick, static_cast<std::int64_t*>(times.data()) + row))
      refuse("window", "row {} of 'on' is not a time from 1678 to 2261, as a stream needs", row);
  }
  return times;
}

bool is_set(const Array& flags, std::size_t row) {
  return static_cast<const std::uint8_t*>(flags.data())[row] != 0;
}

Cell null_of(Type type) { return Cell::of(type >= Type::Float32 ? Scalar(NAN) : Scalar(0)); }

}  // namespace

// A frame's column may have fractions in one batch and be whole in the next.
Type Push::type_of_on(Type given) const {
  const Timeline& timeline = timeline_.value();
  for (std::size_t key = 0; given < Type::Float32 && key < grouping_.keys(); ++key) {
    for (std::size_t position = 0; position < timeline.old_rows(key); ++position) {
      const Cell cell = timeline.at(key, position, plan_.past.size() - 1);
      if (cell.type >= Type::Float32 && !cell.number().to(given)) return Type::Float64;
    }
  }
  return given;
}

Window Push::checked_window() {
  const StreamWindow& own = plan_.options.window.value();
  const auto* duration = std::get_if<std::string>(&own.width);
  Window window{duration != nullptr ? ticks_in(*duration, "ns") : std::get<Scalar>(own.width),
                batch_.on, own.min_rows};
  if (duration != nullptr && batch_.on_unit.empty())
    refuse("window", "a window of {} needs times to be measured on, and their unit", *duration);
  if (duration == nullptr && batch_.on && !batch_.on_unit.empty())
    refuse("window", "'on' holds times, so the window needs a unit, as in {}s",
           to_string(window.width));

  Request whole = request_;
  whole.window = window;
  static_cast<void>(plan_.scan.scratch_bytes(whole, device_));  // It checks names and types.
  if (!window.on) return window;
  engine::check_address(*window.on, {"'on'", ""});
  wait_for(device_, batch_.stream);
  if (duration != nullptr)
    window.on = held_.emplace_back(in_nanoseconds(*window.on, batch_.on_unit));
  return window;
}

// Too many rows do no harm, so floating-point widths get a margin for the run's rounding.
std::vector<std::size_t> Push::rows_in_reach(const Window& window) {
  const std::size_t lag = find_longest_lag();
  if (!window.on)
    return std::vector(grouping_.keys(), window.width.as<std::size_t>().value() - 1 + lag);
  const Timeline& timeline = timeline_.value();
  const Type type = type_of_on(window.on->type());
  const long double margin = type < Type::Float32 ? 0 : type == Type::Float64 ? 0x1p-50 : 0x1p-21;
  const long double width = exact(window.width);
  std::vector<std::size_t> kept(grouping_.keys());
  for (std::size_t key = 0; key < kept.size(); ++key) {
    const auto on = [&](std::size_t position) {
      return exact(timeline.at(key, position, plan_.past.size() - 1).number());
    };
    for (std::size_t position = timeline.old_rows(key);
         const std::size_t row : grouping_.rows_of(key)) {
      const long double value = on(position);
      if (std::isnan(value)) refuse("window", "'on' is NaN in row {} of the batch", row);
      if (position > 0 && value < on(position - 1)) {
        refuse("window",
               "'on' must not decrease within a key, but it does in row {} of the batch{}", row,
               position == timeline.old_rows(key) ? ", since an earlier batch" : "");
      }
      ++position;
    }
    const std::size_t rows = timeline.rows(key);
    if (rows == 0) continue;
    const long double last = on(rows - 1);
    const long double least = last - width - (margin > 0 ? margin * (std::abs(last) + width) : 0);
    std::size_t first = 0;
    while (on(first) < least) ++first;
    kept[key] = rows - first + lag;
  }
  return kept;
}

Request Push::with_past_rows(Window window, std::vector<std::int64_t>& offsets) {
  const Timeline& timeline = timeline_.value();
  offsets = {0};
  for (std::size_t key = 0; key < grouping_.keys(); ++key)
    offsets.push_back(offsets.back() + static_cast<std::int64_t>(timeline.rows(key)));
  const auto joined = [&](const Field& field, std::size_t column) {
    CellWriter values(field, offsets.back());
    for (std::size_t key = 0, row = 0; key < grouping_.keys(); ++key) {
      for (std::size_t position = 0, rows = timeline.rows(key); position < rows; ++position)
        values.set(row++, timeline.at(key, position, column));
    }
    return values.input(device_, held_);
  };
  Request request{.segments = Segments::offsets(offsets),
                  .parameters = request_.parameters,
                  .stream = request_.stream,
                  .cancelled = request_.cancelled};
  for (const Field& input : plan_.analysis().inputs)
    request.inputs.push_back(joined(input, request.inputs.size()));
  if (window.on)
    window.on = joined({"on", type_of_on(window.on->type())}, plan_.past.size() - 1).column;
  request.window = window;
  return request;
}

// With no window and no state, those are the only rows whose outputs are null.
Array Push::leading_missing_rows() {
  const Field& any = plan_.analysis().outputs.front();
  const Array flags(Type::Bool, rows_, device_);
  Request request{.inputs = request_.inputs,
                  .outputs = {{any.name, held_.emplace_back(any.type, rows_, device_)}},
                  .segments = request_.segments,
                  .parameters = request_.parameters,
                  .stream = request_.stream,
                  .cancelled = request_.cancelled,
                  .null_flags = Output{"null", flags}};
  supply_lags(request);
  execute(request);
  return moved_to(flags, Device::cpu());
}

// The row whose outputs they repeat may have left the window, so those are the key's state. The
// null flags come first, since they say whether it has any.
void Push::hold_outputs(const Array& missing, std::vector<CellWriter>& outputs, CellWriter& nulls) {
  const States& states = memory_.states;
  const CellReader were_held(states.before(outputs.size()));
  const auto is_held = [&](std::size_t key) { return were_held[key].bytes[0] != std::byte{0}; };
  std::vector<bool> will_hold(grouping_.keys());
  for (std::size_t i = outputs.size() + 1; i-- > 0;) {
    const bool is_flag = i == outputs.size();
    CellWriter& output = is_flag ? nulls : outputs[i];
    const Field& field = plan_.variables[i];
    const CellReader before(states.before(i));
    const CellReader written(output.values());
    CellWriter after(field, grouping_.keys());
    for (std::size_t key = 0; key < grouping_.keys(); ++key) {
      Cell last = is_flag        ? Cell::of(!is_held(key))
                  : is_held(key) ? before[key]
                                 : null_of(field.type);
      for (const std::size_t row : grouping_.rows_of(key)) {
        if (is_set(missing, row)) output.set(row, last);
        last = written[row];
      }
      if (is_flag) will_hold[key] = last.bytes[0] == std::byte{0};
      // With nothing to hold it stays 0, since a later batch's type may have no NaN.
      if (will_hold[key]) after.set(key, is_flag ? Cell::of(true) : last);
    }
    after.values().copy_to(states.after(i));
  }
}

Result Push::run_window() {
  const Window window = checked_window();
  Timeline& timeline = make_timeline(window.on);
  const std::vector<std::size_t> kept = rows_in_reach(window);
  std::vector<std::int64_t> offsets;
  Request request = with_past_rows(window, offsets);
  const Array missing = plan_.holds_outputs() ? leading_missing_rows() : Array();
  timeline.stage(kept);

  const std::vector<Field>& fields = plan_.analysis().outputs;
  for (const auto& [name, type] : fields)
    request.outputs.push_back({name, held_.emplace_back(type, offsets.back(), device_)});
  if (batch_.null_flags || plan_.holds_outputs() || plan_.analysis().skips_rows ||
      window.min_rows > 1)
    request.null_flags = {"null", held_.emplace_back(Type::Bool, offsets.back(), device_)};
  Result result = execute(request);
  if (only_prepares_) return result;

  const auto batch_rows_of = [&](const Output& all) {
    const CellReader values(all.column);
    CellWriter own({all.name, all.column.type()}, rows_);
    for (std::size_t key = 0; key < grouping_.keys(); ++key) {
      std::size_t position = offsets[key] + timeline.old_rows(key);
      for (const std::size_t row : grouping_.rows_of(key)) own.set(row, values[position++]);
    }
    return own;
  };
  std::vector<CellWriter> outputs;
  for (const Output& output : request.outputs) outputs.push_back(batch_rows_of(output));
  CellWriter nulls = request.null_flags ? batch_rows_of(*request.null_flags) : CellWriter({}, 0);

  memory_.states.gather(plan_.scan, Device::cpu(), memory_.keys.slots(), grouping_.from(), nullptr);
  if (plan_.holds_outputs()) {
    hold_outputs(missing, outputs, nulls);
  } else {
    std::fill_n(static_cast<bool*>(memory_.states.after(0).data()), grouping_.keys(), true);
  }

  for (std::size_t i = 0; const auto& wanted : outputs_for(fields, batch_.outputs)) {
    if (wanted) deliver(outputs[i].values(), *wanted);
    ++i;
  }
  if (batch_.null_flags) deliver(nulls.values(), batch_.null_flags->column);
  return result;
}

}  // namespace scanjit::stream
