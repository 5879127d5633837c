// Reads and writes cells, and finds a batch's columns as the library does.
#include "engine/stream/cells.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/operand.hpp"

namespace scanjit::stream {
namespace {

using engine::refuse;

void copy_value(void* to, const void* from, std::size_t width) {
  if (width == 8) {
    std::memcpy(to, from, 8);
  } else if (width == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, width);
  }
}

Array zeros(Type type, std::size_t rows) {
  Array array(type, rows);
  std::memset(array.data(), 0, rows * size_of(type));
  return array;
}

template <class Entry>
std::vector<std::optional<Column>> match(const std::vector<Field>& fields,
                                         const std::vector<Entry>& entries, std::string_view kind) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  std::vector<engine::Given> given;
  given.reserve(entries.size());
  for (const Entry& entry : entries)
    given.push_back({entry.name, nullptr, entry.column, entry.dimensions});

  std::vector<std::optional<Column>> columns;
  for (const auto& operand :
       engine::match_operands(names, given, kind, std::is_same_v<Entry, Output>)) {
    const engine::Label label{kind, fields[columns.size()].name};
    std::optional<Column>& column = columns.emplace_back();
    if (!operand) continue;
    column = operand->column;
    engine::check_address(*column, label);
    if (!operand->array) continue;
    const auto& [first, shape, strides] = *operand->array;
    if (shape.size() > 1) {
      refuse("column-length", "{} has the shape {}, but a batch has one dimension", label.text(),
             engine::to_string(shape));
    }
    const std::size_t size = shape.empty() ? 1 : shape[0];
    column = Column(column->type(), first, size, size > 1 ? strides[0] : 1);
  }
  return columns;
}

}  // namespace

Cell Cell::of(Scalar number) {
  Cell cell{.type = number.type(), .is_valid = true};
  std::memcpy(cell.bytes.data(), number.data(), cell.bytes.size());
  return cell;
}

CellReader::CellReader(Column column, Validity validity)
    : column_(column), validity_(validity), width_(size_of(column.type())) {
  if (engine::home_of(column).is_cuda()) {
    const engine::Footprint span = engine::footprint_of(column);
    copies_[0] = Array(Column(Type::UInt8, span.begin, span.bytes), Device::cpu());
    const auto* first = static_cast<const char*>(copies_[0].data()) +
                        (static_cast<const char*>(column.data()) - span.begin);
    column_ = {column.type(), first, column.size(), column.stride()};
    if (validity.bits != nullptr) {
      copies_[1] =
          Array(Column(validity.bits, (validity.offset + column.size() + 7) / 8), Device::cpu());
      validity_.bits = static_cast<const std::uint8_t*>(copies_[1].data());
    }
  }
  step_ = column.stride() * static_cast<std::ptrdiff_t>(width_);
}

Cell CellReader::operator[](std::size_t row) const {
  if (column_.size() == 1) row = 0;
  if (width_ == 0 || !engine::is_valid(validity_, row)) return {};
  Cell cell{.type = column_.type(), .is_valid = true};
  copy_value(cell.bytes.data(),
             static_cast<const char*>(column_.data()) + static_cast<std::ptrdiff_t>(row) * step_,
             width_);
  return cell;
}

CellWriter::CellWriter(Field field, std::size_t rows)
    : name_(std::move(field.name)), values_(zeros(field.type, rows)), width_(size_of(field.type)) {}

void CellWriter::set(std::size_t row, const Cell& cell) {
  char* const place = static_cast<char*>(values_.data()) + row * width_;
  if (!cell.is_valid) {
    if (!validity_) validity_.emplace(values_.size());
    validity_->clear(row);
  } else if (cell.type == values_.type()) {
    copy_value(place, cell.bytes.data(), width_);
  } else if (const std::optional<Scalar> converted = cell.number().to(values_.type())) {
    copy_value(place, converted->data(), width_);
  } else {
    refuse("column-type", "'{}' is {}, which cannot hold the {} of this or an earlier batch", name_,
           to_string(values_.type()), to_string(cell.number()));
  }
}

Input CellWriter::input(Device device, std::vector<Array>& held) const {
  Input input{name_, held.emplace_back(moved_to(values_, device))};
  if (validity_)
    input.validity.bits = static_cast<const std::uint8_t*>(
        held.emplace_back(moved_to(validity_->memory(), device)).data());
  return input;
}

Array moved_to(const Array& array, Device device) {
  return array.device() == device ? array : Array(array, device);
}

void deliver(const Array& values, MutableColumn output) {
  if (values.type() == output.type()) return values.copy_to(output);
  const CellReader wide(values);
  CellWriter narrow({"", output.type()}, values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const float value = wide[row].number().as<float>().value();
    narrow.set(row,
               Cell::of(Scalar(value).to(output.type()) ? value : std::copysign(INFINITY, value)));
  }
  narrow.values().copy_to(output);
}

std::vector<std::optional<Input>> inputs_for(const std::vector<Field>& fields,
                                             const std::vector<Input>& given) {
  std::vector<std::optional<Input>> inputs;
  for (const std::optional<Column>& column : match(fields, given, "input")) {
    const std::string& name = fields[inputs.size()].name;
    inputs.push_back(column ? std::optional(Input{name, *column}) : std::nullopt);
  }
  for (const Input& input : given) {
    if (input.validity.bits == nullptr) continue;
    const auto field = std::ranges::find(fields, input.name, &Field::name);
    if (field == fields.end() || !input.dimensions.strides.empty()) {
      refuse("null", "input '{}' is an array, whose nulls a stream cannot keep; give it as columns",
             input.name);
    }
    inputs[field - fields.begin()].value().validity = input.validity;
  }
  return inputs;
}

std::vector<std::optional<MutableColumn>> outputs_for(const std::vector<Field>& fields,
                                                      const std::vector<Output>& given) {
  std::vector<std::optional<MutableColumn>> outputs;
  for (const std::optional<Column>& column : match(fields, given, "output")) {
    outputs.emplace_back();
    if (column)
      outputs.back().emplace(column->type(), const_cast<void*>(column->data()), column->size(),
                             column->stride());
  }
  return outputs;
}

}  // namespace scanjit::stream
