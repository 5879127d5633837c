// On the host, rows are copied by a plain loop, which is far quicker to start than a scan.
#include "engine/stream/states.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/api/program.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::stream {
namespace {

/// Calls `copy` with pointers to the elements of both.
void with_elements(const Array& from, const Array& to, auto copy) {
  const auto as = [&]<class Word>(Word /*of this width*/) {
    using Element [[gnu::may_alias]] = Word;
    copy(static_cast<const Element*>(from.data()), static_cast<Element*>(to.data()));
  };
  switch (size_of(from.type())) {
    case 1: return as(std::uint8_t{});
    case 2: return as(std::uint16_t{});
    case 4: return as(std::uint32_t{});
    default: return as(std::uint64_t{});
  }
}

void gather_on_host(std::span<const Array> from, Slots rows, std::span<const Array> to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    with_elements(from[i], to[i], [rows](const auto* source, auto* target) {
      for (const engine::KeySlot row : rows) *target++ = source[row];
    });
  }
}

std::string identity_source(const std::vector<Field>& fields) {
  std::string members;
  std::string arguments;
  std::string values;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Type type = fields[i].type;
    const std::string spelled = type == Type::Bool      ? "bool"
                                : type == Type::Float32 ? "float"
                                : type == Type::Float64 ? "double"
                                                        : fmt::format("{}_t", to_string(type));
    members += fmt::format("{} c{}; ", spelled, i);
    arguments += fmt::format(", {} c{}", spelled, i);
    values += fmt::format("c{}, ", i);
  }
  return fmt::format("struct Row {{ {}}};\nRow step(Row row{}) {{ return {{{}}}; }}", members,
                     arguments, values);
}

std::vector<engine::KeySlot> in_order(std::size_t count) {
  std::vector<engine::KeySlot> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

RowCopier::RowCopier(const Scan& sibling, const std::vector<Field>& fields)
    : identity_(Scan::Program::beside(sibling, identity_source(fields),
                                      {.strategy = Strategy::Serial})) {}

void RowCopier::gather(std::span<const Array> from, Slots rows, std::span<const Array> to,
                       CUstream_st* stream) const {
  copy(from, rows, to, in_order(rows.size()), stream);
}

void RowCopier::scatter(std::span<const Array> from, Slots rows, std::span<const Array> to,
                        CUstream_st* stream) const {
  copy(from, in_order(rows.size()), to, rows, stream);
}

void RowCopier::copy(std::span<const Array> from, Slots read, std::span<const Array> to,
                     Slots written, CUstream_st* stream) const {
  std::vector<engine::KeySlot> ends(read.begin(), read.end());
  for (engine::KeySlot& end : ends) ++end;
  Request request{.segments = Segments::ranges(read, ends, written), .stream = stream};
  for (std::size_t i = 0; i < from.size(); ++i) {
    request.inputs.push_back({identity_.analysis().inputs[i].name, from[i]});
    request.outputs.push_back({identity_.analysis().outputs[i].name, to[i]});
  }
  identity_.run(request).wait();
}

States::States(std::vector<Field> fields)
    : fields_(std::move(fields)), columns_(allocate(1, Device::cpu())) {
  for (const Array& column : columns_) std::memset(column.data(), 0, size_of(column.type()));
}

States::States(std::vector<Field> fields, std::vector<Array> columns)
    : fields_(std::move(fields)), columns_(std::move(columns)) {}

std::vector<Array> States::allocate(std::size_t rows, Device device) const {
  std::vector<Array> columns;
  columns.reserve(fields_.size());
  for (const Field& field : fields_) columns.emplace_back(field.type, rows, device);
  return columns;
}

void States::gather(const Scan& sibling, Device device, std::size_t slots, Slots touched,
                    CUstream_st* stream) {
  if (device.is_cuda() && !copier_) copier_.emplace(sibling, fields_);
  const auto suits = [&](const std::vector<Array>& columns, std::size_t rows) {
    return !columns.empty() && columns.front().size() >= rows && columns.front().device() == device;
  };
  if (!suits(columns_, slots)) {
    const std::size_t room = columns_.front().size();
    std::vector<Array> moved = allocate(room < slots ? std::max(slots, 2 * room) : room, device);
    for (std::size_t i = 0; i < moved.size(); ++i)
      columns_[i].copy_to({moved[i].type(), moved[i].data(), room});
    columns_ = std::move(moved);
  }
  for (std::vector<Array>* dense : {&before_, &after_}) {
    if (!suits(*dense, touched.size()))
      *dense = allocate(touched.size() + touched.size() / 4, device);
  }
  touched_ = touched.size();
  if (device.is_cuda()) return copier_.value().gather(columns_, touched, before_, stream);
  gather_on_host(columns_, touched, before_);
}

void States::commit(Slots touched, CUstream_st* stream) {
  if (columns_.front().device().is_cuda())
    return copier_.value().scatter(after_, touched, columns_, stream);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    with_elements(after_[i], columns_[i], [touched](const auto* source, auto* target) {
      for (const engine::KeySlot row : touched) target[row] = *source++;
    });
  }
}

std::vector<Array> States::rows(Slots wanted) const {
  const Device device = wanted.empty() ? Device::cpu() : columns_.front().device();
  std::vector<Array> found = allocate(wanted.size(), device);
  if (device.is_cuda()) {
    copier_.value().gather(columns_, wanted, found, nullptr);
    for (Array& column : found) column = Array(column, Device::cpu());
  } else {
    gather_on_host(columns_, wanted, found);
  }
  return found;
}

}  // namespace scanjit::stream
