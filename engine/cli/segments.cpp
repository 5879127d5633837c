// Turns each segment option into a form that the library takes, and counts the segments.
#include "engine/cli/segments.hpp"

#include <algorithm>
#include <cstdint>

#include "engine/cli/failure.hpp"
#include "engine/cli/io/file.hpp"
#include "engine/cli/io/npy.hpp"
#include "engine/cli/keys.hpp"
#include "engine/cli/progress.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

/// The library checks the values.
Array read_offsets(const std::filesystem::path& path) {
  const auto [series, shape] = read_npy(path);
  if (shape.size() != 1 || shape.front() == 0) {
    refuse("{} has the shape {}; offsets are a list that starts with 0", path.string(),
           shape_text(shape));
  }
  const Array* offsets = series->array();
  if (offsets == nullptr) refuse("{} holds strings; offsets are integers", path.string());
  if (offsets->type() == Type::Int32) return *offsets;
  return array_series("offsets", *offsets, path)->as(Type::Int64);
}

/// The first row, and each for which `is_head` holds.
template <class IsHead>
Rows heads_among(std::size_t rows, IsHead is_head) {
  Rows heads;
  for (std::size_t row = 0; row < rows; ++row) {
    if (row == 0 || is_head(row)) heads.push_back(row);
  }
  return heads;
}

/// The keys of the segments that start at `firsts`. They compare as text, so a stray space makes a
/// key of its own, which nobody would see.
Columns keys_at(const Columns& columns, const Rows& firsts) {
  Columns keys;
  NumberBuffer buffer{};
  for (const SharedSeries& column : columns) {
    keys.push_back(gather({column}, firsts));
    if (column->array() != nullptr) continue;
    const auto text = [&](std::size_t row) { return column->text(row, buffer); };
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

Division from_heads(const Rows& heads, std::size_t rows, const Columns& keys = {}) {
  std::vector<std::int64_t> offsets(heads.begin(), heads.end());
  offsets.push_back(static_cast<std::int64_t>(rows));
  Division division = divide_at({offsets, Device::cpu()});
  division.keys = keys_at(keys, heads);
  return division;
}

Division from_flags(const Series& column) {
  NumberBuffer buffer{};
  const auto is_set = [&](std::size_t row) {
    const std::string_view cell = column.text(row, buffer);
    if (const std::optional<bool> flag = parse_number<bool>(cell)) return *flag;
    if (!std::isnan(parse_number<double>(cell).value_or(NAN))) return true;
    refuse("{}: the head flag {} is not a number, true or false", column.place(row), quote(cell));
  };
  return from_heads(heads_among(column.size(), is_set), column.size());
}

Division from_runs(const SharedSeries& keys) {
  const auto differs = [&](std::size_t row) { return !keys->equal(row - 1, row); };
  return from_heads(heads_among(keys->size(), differs), keys->size(), {keys});
}

/// Gives each row the id of its group, and returns each group's first row.
Rows number_groups(const Columns& keys, std::vector<std::int64_t>& ids) {
  Progress progress("Grouping", ids.size());
  KeyIndex index;
  Rows firsts;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    ids[row] = static_cast<std::int64_t>(index.id_of(keys, row));
    if (index.size() > firsts.size()) firsts.push_back(row);
    progress.reach(row);
  }
  return firsts;
}

Division from_groups(const Segmentation& options, const Table& table) {
  Columns keys;
  for (const std::string& name : options.by) keys.push_back(table.at(name));
  std::optional<Array> order;
  if (options.order_by) order = order_of(*table.at(*options.order_by));

  std::vector<std::int64_t> ids(table.rows);
  const Rows firsts = number_groups(keys, ids);
  // Groups that already lie end to end need no sorting.
  if (table.rows == 0 || (!order && std::ranges::is_sorted(ids))) {
    return from_heads(firsts, table.rows, keys);
  }
  Division division{.segments = Segments::ids({}, firsts.size()),
                    .memory = {Array(ids, Device::cpu())},
                    .count = firsts.size(),
                    .keys = keys_at(keys, firsts),
                    .shape = {firsts.size()}};
  if (order) division.memory.push_back(*order);
  return division.on(Device::cpu());
}

Division from_axis(int number, const Table& table) {
  const auto dimensions = std::ssize(table.shape);
  if (number < -dimensions || number >= dimensions) {
    refuse("{} has the shape {}, which has no axis {}", table.origin, shape_text(table.shape),
           number);
  }
  const auto axis = number < 0 ? number + dimensions : number;
  Division division{.segments = Segments::axis(table.shape, axis), .shape = table.shape};
  division.shape.erase(division.shape.begin() + axis);
  for (const std::size_t extent : division.shape) {
    if (__builtin_mul_overflow(division.count, extent, &division.count)) throw std::bad_alloc();
  }
  if (division.shape.empty()) division.shape = {1};
  return division;
}

}  // namespace

Names key_names(const Segmentation& options) {
  return options.runs ? Names{*options.runs} : options.by;
}

Names columns_used(const Segmentation& options) {
  Names names = key_names(options);
  if (options.order_by) names.push_back(*options.order_by);
  if (options.heads) names.push_back(*options.heads);
  return names;
}

Division Division::on(Device device) const {
  Division moved = *this;
  for (Array& column : moved.memory) {
    if (column.device() != device) column = Array(column, device);
  }
  if (segments.form() == Segments::Form::Offsets) {
    moved.segments = Segments::offsets(moved.memory[0]);
  } else if (segments.form() == Segments::Form::Ids) {
    moved.segments = memory.size() == 1
                         ? Segments::ids(moved.memory[0], count)
                         : Segments::ids(moved.memory[0], count, Column(moved.memory[1]));
  }
  return moved;
}

Division divide_at(const Array& offsets) {
  const std::size_t count = offsets.size() - 1;
  return {.segments = Segments::offsets(offsets),
          .memory = {offsets},
          .count = count,
          .shape = {count}};
}

Division divide(const Segmentation& options, const Table& table) {
  if (options.axis) return from_axis(*options.axis, table);
  if (table.shape.size() != 1) {
    refuse("the columns of {} have {}; say which to scan along with --axis", table.origin,
           count_of(table.shape.size(), "dimension"));
  }
  if (!options.by.empty()) return from_groups(options, table);
  if (options.runs) return from_runs(table.at(*options.runs));
  if (options.heads) return from_flags(*table.at(*options.heads));
  if (options.offsets) return divide_at(read_offsets(*options.offsets));
  if (options.length) {
    const std::size_t count = (table.rows + *options.length - 1) / *options.length;
    return {.segments = Segments::length(*options.length), .count = count, .shape = {count}};
  }
  return {.shape = {1}};
}

}  // namespace scanjit::cli
