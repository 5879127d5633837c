// Turns each segment option into a form that the library takes, and counts the segments.
#include "engine/cli/segments.hpp"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/console.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/progress.hpp"
#include "engine/files/keys.hpp"
#include "engine/files/npy.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

/// The first row of each segment.
using Heads = std::vector<std::int64_t>;

/// The library checks the values.
Array read_offsets(const std::filesystem::path& path) {
  const auto [series, shape] = read_npy(path);
  if (shape.size() != 1 || shape.front() == 0) {
    refuse("{} has the shape {}; offsets are a list that starts with 0", path.string(),
           shape_text(shape));
  }
  const Array* offsets = series->array();
  if (offsets == nullptr || series->clock() != nullptr)
    refuse("{} holds no numbers; offsets are integers", path.string());
  if (offsets->type() == Type::Int32) return *offsets;
  return array_series("offsets", *offsets, path)->as(Type::Int64);
}

/// The keys of the segments that start at `heads`. They compare as text, so a stray space makes a
/// key of its own, which nobody would see.
Columns keys_at(const Columns& columns, const Heads& heads) {
  const Rows firsts(heads.begin(), heads.end());
  Columns keys;
  NumberBuffer buffer{};
  for (const SharedSeries& column : columns) {
    keys.push_back(gather({column}, firsts));
    if (column->array() != nullptr) continue;
    const auto text = [&](std::size_t row) { return column->key(row, buffer); };
    if (std::ranges::all_of(firsts, [&](auto row) { return trim(text(row)) == text(row); }))
      continue;
    std::unordered_map<std::string_view, std::string_view> spellings;
    for (const std::size_t row : firsts) {
      const std::string_view other = spellings.emplace(trim(text(row)), text(row)).first->second;
      if (other == text(row)) continue;
      print_aside(fmt::format("warning: {}: {} and {} differ only in spaces, but are two keys",
                              column->place(row), quote(text(row)), quote(other)));
      break;
    }
  }
  return keys;
}

TableSegments from_heads(const Heads& heads, std::size_t rows, const Columns& keys = {}) {
  std::vector<std::int64_t> offsets = heads;
  offsets.push_back(static_cast<std::int64_t>(rows));
  TableSegments divided = divide_at({offsets, Device::cpu()});
  divided.keys = keys_at(keys, heads);
  return divided;
}

TableSegments from_flags(const Series& column) {
  NumberBuffer buffer{};
  const auto is_set = [&](std::size_t row) {
    const std::string_view cell = column.text(row, buffer);
    if (const std::optional<bool> flag = parse_number<bool>(cell)) return *flag;
    if (!std::isnan(parse_number<double>(cell).value_or(NAN))) return true;
    refuse("{}: the head flag {} is not a number, true or false", column.place(row), quote(cell));
  };
  Heads heads;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (row == 0 || is_set(row)) heads.push_back(static_cast<std::int64_t>(row));
  }
  return from_heads(heads, column.size());
}

TableSegments from_runs(const SharedSeries& keys) {
  return from_heads(find_runs({keys->as_key()}), keys->size(), {keys});
}

std::string joined_order(const Segmentation& options) {
  return fmt::to_string(fmt::join(options.order_columns(), ","));
}

/// A list on the command line may also be one name with commas in it.
Columns order_columns(const Segmentation& options, const Table& table) {
  if (!options.then_by.empty()) {
    if (const SharedSeries column = table.find(joined_order(options))) return {column};
  }
  Columns columns;
  for (const std::string& name : options.order_columns()) columns.push_back(table.at(name));
  return columns;
}

/// All the rows, as one group.
TableSegments from_order(const Array& order) {
  const Array ids(std::vector<std::int32_t>(order.size()), Device::cpu());
  return {.segments = Segments::ids(ids, 1, Column(order)),
          .memory = {ids, order},
          .shape = {1},
          .whole = true};
}

TableSegments from_groups(const Segmentation& options, const Table& table) {
  Columns keys;
  for (const std::string& name : options.by) keys.push_back(table.at(name));
  std::optional<Array> order;
  if (options.order_by) order = order_of(order_columns(options, table));

  const auto [ids, firsts] = [&] {
    const Progress progress(on_terminal, "Grouping");
    return find_groups(as_keys(keys));
  }();
  // Groups that already lie end to end need no sorting.
  const std::span numbers(static_cast<const std::int64_t*>(ids.data()), ids.size());
  if (table.rows == 0 || (!order && std::ranges::is_sorted(numbers))) {
    return from_heads(firsts, table.rows, keys);
  }
  TableSegments divided{.segments = Segments::ids({}, firsts.size()),
                        .memory = {ids},
                        .count = firsts.size(),
                        .keys = keys_at(keys, firsts),
                        .shape = {firsts.size()}};
  if (order) divided.memory.push_back(*order);
  return divided.on(Device::cpu());
}

TableSegments divide_rows(const Segmentation& options, const Table& table) {
  if (!options.by.empty()) return from_groups(options, table);
  if (options.runs) return from_runs(table.at(*options.runs));
  if (options.heads) return from_flags(*table.at(*options.heads));
  if (options.offsets) return divide_at(read_offsets(*options.offsets));
  if (options.length) {
    const std::size_t count = (table.rows + *options.length - 1) / *options.length;
    return {.segments = Segments::length(*options.length), .count = count, .shape = {count}};
  }
  if (options.order_by) {
    const Array order = order_of(order_columns(options, table));
    if (table.rows > 0) return from_order(order);
  }
  return {.shape = {1}, .whole = true};
}

TableSegments from_axis(const Segmentation& options, int number, const Table& table) {
  const auto dimensions = std::ssize(table.shape);
  if (number < -dimensions || number >= dimensions) {
    refuse("{} has the shape {}, which has no axis {}", table.origin, shape_text(table.shape),
           number);
  }
  const auto axis = number < 0 ? number + dimensions : number;
  Table line = table;
  line.rows = table.shape[axis];
  for (const std::string& name : columns_used(options)) {
    const SharedSeries column = table.find(name);
    if (const std::size_t rows = column ? column->size() : line.rows; rows != line.rows) {
      refuse("{}: column {} has {}, but axis {} of the shape {} has {}", table.origin, quote(name),
             count_of(rows, "row"), number, shape_text(table.shape), line.rows);
    }
  }
  TableSegments divided = divide_rows(options, line);
  const bool is_whole = std::exchange(divided.whole, false);
  divided.segments = divided.segments.along(table.shape, axis);
  divided.shape = table.shape;
  divided.shape[axis] = std::exchange(divided.count, 1);
  for (const std::size_t extent : divided.shape) {
    if (__builtin_mul_overflow(divided.count, extent, &divided.count)) throw std::bad_alloc();
  }
  if (is_whole && dimensions > 1) divided.shape.erase(divided.shape.begin() + axis);
  return divided;
}

}  // namespace

Names key_names(const Segmentation& options) {
  return options.runs ? Names{*options.runs} : options.by;
}

Names columns_used(const Segmentation& options) {
  Names names = key_names(options);
  for (const std::string& name : options.order_columns()) names.push_back(name);
  if (!options.then_by.empty()) names.push_back(joined_order(options));
  if (options.heads) names.push_back(*options.heads);
  return names;
}

TableSegments TableSegments::on(Device device) const {
  TableSegments moved = *this;
  for (Array& column : moved.memory) {
    if (column.device() != device) column = Array(column, device);
  }
  if (segments.form() == Segments::Form::Offsets) {
    moved.segments = Segments::offsets(moved.memory[0]);
  } else if (segments.form() == Segments::Form::Ids) {
    const std::size_t ids = segments.number();
    moved.segments = memory.size() == 1
                         ? Segments::ids(moved.memory[0], ids)
                         : Segments::ids(moved.memory[0], ids, Column(moved.memory[1]));
  }
  if (segments.has_axis())
    moved.segments = moved.segments.along(segments.shape(), segments.axis_number());
  return moved;
}

TableSegments divide_at(const Array& offsets) {
  const std::size_t count = offsets.size() - 1;
  return {.segments = Segments::offsets(offsets),
          .memory = {offsets},
          .count = count,
          .shape = {count}};
}

TableSegments divide(const Segmentation& options, const Table& table) {
  if (options.axis) return from_axis(options, *options.axis, table);
  if (table.shape.size() != 1) {
    refuse("the columns of {} have {}; say which to scan along with --axis", table.origin,
           count_of(table.shape.size(), "dimension"));
  }
  return divide_rows(options, table);
}

}  // namespace scanjit::cli
