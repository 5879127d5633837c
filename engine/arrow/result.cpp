// Lays results and keys out as Arrow does. export.cpp hands them over.
#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/arrow/chunks.hpp"
#include "engine/arrow/export.hpp"
#include "engine/core/bitmap.hpp"
#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"

namespace scanjit {
namespace {

using engine::refuse;
using namespace engine::arrow;

bool is_dense_on_host(Column column) {
  engine::check_address(column, {"a column for Arrow", ""});
  return column.stride() == 1 && !engine::home_of(column).is_cuda();
}

Column dense_on_host(Column column, Array& copy) {
  return is_dense_on_host(column) ? column : (copy = Array(column, Device::cpu()));
}

void add_buffer(Export& result, const Array& buffer) {
  result.buffers.push_back(buffer.data());
  result.memory.push_back(buffer);
}

Array narrowed_ticks(Column ticks, Validity validity, const std::string& name,
                     const Format& format) {
  Array narrow(Type::Int32, ticks.size());
  for (std::size_t row = 0; row < ticks.size(); ++row) {
    const std::int64_t value = static_cast<const std::int64_t*>(ticks.data())[row];
    if (engine::is_valid(validity, row) && !std::in_range<std::int32_t>(value))
      refuse("column-type", "row {} of '{}' is beyond the range of {}", row, name, format.name);
    static_cast<std::int32_t*>(narrow.data())[row] = static_cast<std::int32_t>(value);
  }
  return narrow;
}

/// `result` has its name, its format and its validity.
void add_numbers(Export& result, Column values, const std::shared_ptr<const void>& owner) {
  const Format format = parse_format(result.format);
  const bool is_number = format.layout == Layout::Bits || format.layout == Layout::Numbers;
  if (!is_number || values.type() != (format.unit.empty() ? format.type : Type::Int64)) {
    refuse("column-type", "'{}' is {}, which cannot be exported to Arrow{}", result.name,
           to_string(values.type()), result.format.empty() ? "" : " as " + format.name);
  }
  Array copy;
  const Column dense = dense_on_host(values, copy);
  if (format.layout == Layout::Bits)
    return add_buffer(result, engine::Bitmap(dense, true).memory());
  if (format.type != values.type()) {
    const Validity validity{static_cast<const std::uint8_t*>(result.buffers[0])};
    return add_buffer(result, narrowed_ticks(dense, validity, result.name, format));
  }
  if (copy.data() != nullptr) return add_buffer(result, copy);
  if (!owner) return add_buffer(result, Array(dense, Device::cpu()));
  result.buffers.push_back(dense.data());
  result.owner = owner;
}

void add_bytes(Export& result, const TextColumn& cells, Validity validity, const Format& format) {
  const bool is_fixed = format.layout == Layout::Fixed || format.layout == Layout::Decimal;
  std::vector<std::int64_t> offsets = {0};
  std::vector<char> bytes;
  for (std::size_t row = 0; row < cells.size; ++row) {
    const std::string_view text = engine::is_valid(validity, row) ? cells.text(row) : "";
    bytes.insert(bytes.end(), text.begin(), text.end());
    if (is_fixed) bytes.resize((row + 1) * format.width);
    if (format.layout == Layout::Decimal)
      flip_decimal(&bytes[row * format.width], format.width, true);
    offsets.push_back(std::ssize(bytes));
  }
  if (!is_fixed) {
    result.format = result.format.ends_with('u') || result.format == "U" ? "U" : "Z";
    add_buffer(result, Array(offsets, Device::cpu()));
  }
  add_buffer(result, Array(Column(Type::UInt8, bytes.data(), bytes.size()), Device::cpu()));
}

}  // namespace

ArrowResult::ArrowResult(std::shared_ptr<const Export> data) : data_(std::move(data)) {}

ArrowResult::ArrowResult(const ArrowOutput& output) {
  engine::guarded([&] {
    const std::size_t rows = output.column.size();
    Export result{output.name, output.format, rows};
    if (result.format.empty()) result.format = format_of(output.column.type());
    if (const std::optional<Column>& flags = output.null_flags) {
      if (flags->type() != Type::Bool || flags->size() != rows)
        refuse("column-length", "the null flags of '{}' must be {} bools", output.name, rows);
      Array copy;
      const engine::Bitmap valid(dense_on_host(*flags, copy), false);
      result.nulls = engine::count_nulls(valid.validity(), rows);
      if (result.nulls > 0) add_buffer(result, valid.memory());
    }
    result.buffers.resize(1);
    add_numbers(result, output.column, output.owner);
    data_ = std::make_shared<Export>(std::move(result));
  });
}

ArrowResult ArrowResult::table(const std::vector<ArrowResult>& columns) {
  return engine::guarded([&] {
    Export table{"", "+s", columns.empty() ? 0 : columns[0].data_->rows};
    table.buffers.resize(1);
    for (const ArrowResult& column : columns) {
      if (column.data_->rows != table.rows) {
        refuse("column-length", "'{}' has {} rows, but the table has {}", column.data_->name,
               column.data_->rows, table.rows);
      }
      table.children.push_back(column.data_);
    }
    return ArrowResult(std::make_shared<Export>(std::move(table)));
  });
}

ArrowResult ArrowResult::renamed(std::string name) const {
  auto copy = std::make_shared<Export>(*data_);
  copy->name = std::move(name);
  return ArrowResult(std::move(copy));
}

ArrowResult ArrowColumn::take(std::span<const std::int64_t> rows) const {
  return engine::guarded([&] {
    for (const std::int64_t row : rows) {
      if (row < 0 || std::cmp_greater_equal(row, size()))
        refuse("column-length", "a column of {} rows has no row {}", size(), row);
    }
    const Cells cells =
        engine::arrow::take(data_->cells(KeyUse::Values, "the key"), Array(rows, Device::cpu()));
    Export result{name(), format(), rows.size(), cells.nulls};
    if (data_->format.layout != Layout::Null) {
      result.buffers = {cells.validity.bits};
      result.memory = cells.memory;
      if (const auto* numbers = std::get_if<Column>(&cells.values)) {
        add_numbers(result, *numbers, nullptr);
      } else {
        add_bytes(result, std::get<TextColumn>(cells.values), cells.validity, data_->format);
      }
    }
    return ArrowResult(std::make_shared<Export>(std::move(result)));
  });
}

}  // namespace scanjit
