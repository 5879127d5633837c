// Along an axis, shapes are left to the `LineBinder`.
#include "engine/request/slots.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

using Rows = ColumnChecker::Rows;

// Whether every value of a column's type is also one of the operator's.
bool widens(Type stored, ir::Type type) {
  const ir::Type from = computed_as(stored);
  if (from == ir::Type::Bool || ir::is_float(from))
    return from == ir::Type::Bool || type == ir::Type::F64;
  const int digits = 8 * ir::size_of(from) - (ir::is_signed_integer(from) ? 1 : 0);
  if (ir::is_float(type)) return digits <= (type == ir::Type::F32 ? 24 : 53);
  return ir::size_of(type) > ir::size_of(from) &&
         (ir::is_signed_integer(type) || !ir::is_signed_integer(from));
}

void set_encoding(Slot& slot, Type stored, const Label& label) {
  slot.encoding = encoding_of(stored);
  if (computed_as(stored) == slot.type) return;
  if (slot.is_written() || !widens(stored, slot.type)) {
    refuse("column-type", "{} is {}, but the operator has {}", label.text(), to_string(stored),
           to_string(to_public(slot.type)));
  }
  if (slot.encoding == Slot::Encoding::Plain) slot.narrower = computed_as(stored);
}

// Without an axis, an array has one dimension, or one value that every row or segment gets.
std::optional<Column> flatten(const Operand& operand, const Label& label, bool must_differ) {
  const auto& [first, shape, strides] = operand.array.value();
  const std::size_t size = shape.empty() ? 1 : shape.back();
  const auto along = operand.array->broadcast({size}, must_differ);
  if (!along) {
    refuse("column-length", "{} has the shape {}, but with no axis a run has one dimension",
           label.text(), to_string(shape));
  }
  if (size == 1 && !must_differ) return std::nullopt;
  return Column(operand.column.type(), first, size, size > 1 ? along->front() : 1);
}

Rows rows_of(const Slot& slot) {
  if (slot.is_per_segment()) return Rows::Segment;
  return slot.must_differ() || slot.role == Slot::Role::OutputGradient ? Rows::Output : Rows::Input;
}

}  // namespace

ir::Value value_for(std::string_view kind, const analysis::Field& field, Scalar given) {
  const std::optional<Scalar> value = given.to(to_public(field.type));
  if (!value) {
    refuse("parameter-value", "{} '{}' is {}, which cannot hold {}", kind, field.name,
           to_string(to_public(field.type)), to_string(given));
  }
  return to_ir(*value);
}

void SlotBinder::append(const Slot& slot, Column column, const void* first) {
  job_.add(slot, column, {{const_cast<void*>(first), column.stride()}, {}});
}

void SlotBinder::add_column(Slot slot, Label label, Operand operand) {
  Column column = operand.column;
  set_encoding(slot, column.type(), label);
  if (slot.is_written() && column.stride() == 0 && column.size() > 1)
    refuse("overlap", "{} has a stride of 0", label.text());
  if (job_.request.segments.has_axis()) {
    checker.add(label, column);
    append(slot, column, operand.array ? operand.array->first : column.data());
    unfitted.push_back({job_.columns.size() - 1, std::move(label), std::move(operand.array)});
    return;
  }
  if (const auto flat = operand.array ? flatten(operand, label, slot.must_differ()) : column) {
    column = *flat;
    checker.add(rows_of(slot), std::move(label), column);
  } else {
    column = {column.type(), column.data(), 1, 0};
    checker.add(slot.is_per_segment() ? Rows::RepeatedSetting : Rows::RepeatedInput,
                std::move(label), column);
  }
  append(slot, column, column.data());
}

// An array of one value in host memory is read at once, so it may go with rows on a GPU.
void SlotBinder::add_value(const Slot& slot, Label label, const analysis::Field& field,
                           Operand operand) {
  const Column column = operand.column;
  if (slot.is_per_segment() && operand.array && column.data() != nullptr &&
      std::ranges::all_of(operand.array->shape, [](std::size_t size) { return size == 1; }) &&
      !home_of(column).is_cuda())
    operand.scalar = Scalar(column.type(), column.data());
  if (!operand.scalar) return add_column(slot, std::move(label), std::move(operand));
  // One gradient may be that of every row, or of every segment.
  job_.add(slot.role, slot.index, value_for(label.kind, field, *operand.scalar),
           slot.is_seed() ? slot.source : Slot::Source::Run);
}

}  // namespace scanjit::engine
