// Only the offsets are real, since a run with no input takes its number of rows from them.
#include "engine/stream/placeholders.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/job.hpp"

namespace scanjit::stream {
namespace {

std::optional<std::size_t> axis_in(const std::vector<std::size_t>& shape, std::optional<int> axis) {
  if (!axis) return std::nullopt;
  const auto dimensions = std::ssize(shape);
  if (*axis < -dimensions || *axis >= dimensions)
    engine::refuse("segments", "arrays of {} dimensions have no axis {}", dimensions, *axis);
  return *axis < 0 ? *axis + dimensions : *axis;
}

}  // namespace

Placeholders::Placeholders(const Analysis& analysis, const ConfigEntry& entry,
                           const TableOutline& table, std::vector<std::size_t> shape)
    : analysis_(analysis),
      entry_(entry),
      table_(table),
      shape_(std::move(shape)),
      axis_(axis_in(shape_, entry.segments.axis)),
      rows_(std::reduce(shape_.begin(), shape_.end(), std::size_t{1}, std::multiplies{})),
      line_rows_(shape_[axis_.value_or(0)]),
      offsets_{0, static_cast<std::int64_t>(line_rows_ / 2),
               static_cast<std::int64_t>(line_rows_)} {}

// At addresses so far apart that none overlaps another.
MutableColumn Placeholders::column(Type type, std::size_t rows) {
  return {type, reinterpret_cast<void*>(++columns_ << 44),
          rows};  // NOLINT(performance-no-int-to-ptr)
}

std::optional<Type> Placeholders::stored(const std::string& name) const {
  const auto found = std::ranges::find(table_.columns, name, &Field::name);
  return found == table_.columns.end() ? std::nullopt : std::optional(found->type);
}

std::size_t Placeholders::count(const Segments& segments) const {
  const std::size_t lines = rows_ / std::max<std::size_t>(line_rows_, 1);
  switch (segments.form()) {
    case Segments::Form::Whole:
    case Segments::Form::Axis: return lines;
    case Segments::Form::Length:
      return lines * ((line_rows_ + segments.number() - 1) / segments.number());
    default: return lines * (offsets_.size() - 1);
  }
}

std::vector<Field> Placeholders::state() const {
  std::vector<Field> fields = analysis_.state;
  fields.push_back({engine::kStarted, Type::Bool});
  return fields;
}

Segments Placeholders::ids(bool ordered) {
  return Segments::ids(
      column(Type::Int64, line_rows_), offsets_.size() - 1,
      ordered ? std::optional<Column>(column(Type::Int64, line_rows_)) : std::nullopt);
}

Segments Placeholders::ranges() {
  const Column begins(offsets_.data(), offsets_.size() - 1);
  return Segments::ranges(begins, Column(&offsets_[1], begins.size()), begins);
}

Request Placeholders::request(const Segments& segments) {
  Request request{.segments = axis_ ? segments.along(shape_, *axis_) : segments,
                  .mode = entry_.mode,
                  .direction = entry_.direction};
  for (const auto& [name, type] : analysis_.inputs) {
    const Type given = stored(entry_.column_for(name)).value_or(type);
    const bool is_half = given == Type::Float16 || given == Type::BFloat16;
    request.inputs.push_back(
        {name, column(is_half && type == Type::Float32 ? given : type, rows_)});
  }
  for (const auto& [name, type] : analysis_.outputs) {
    request.outputs.push_back(
        {name, column(type, entry_.mode == Mode::Final ? count(segments) : rows_)});
  }
  for (const ParameterField& parameter : analysis_.parameters) {
    const auto given = std::ranges::find(entry_.parameters, parameter.name, &Setting::name);
    Setting& setting = request.parameters.emplace_back(Setting{parameter.name, Scalar(1)});
    if (given != entry_.parameters.end() && std::holds_alternative<Column>(given->value))
      setting.value = Column(column(parameter.type, count(segments)));
  }
  return request;
}

void Placeholders::add_initial_state(Request& request) {
  for (const auto& [name, type] : state())
    request.initial_state.push_back({name, Column(column(type, count(request.segments)))});
}

void Placeholders::add_final_state(Request& request) {
  for (const auto& [name, type] : state())
    request.final_state.push_back({name, column(type, count(request.segments))});
}

void Placeholders::add_null_flags(Request& request) {
  request.null_flags = Output{"null", column(Type::Bool, request.outputs.front().column.size())};
}

void Placeholders::add_lags(Request& request) {
  for (const auto& [input, name, flag] : analysis_.lags) {
    const Type type = std::ranges::find(analysis_.inputs, input, &Field::name)->type;
    request.inputs.push_back({name, column(type, rows_)});
    request.inputs.push_back({flag, column(Type::Bool, rows_)});
  }
}

void Placeholders::add_validity(Input& input) {
  input.validity.bits = static_cast<const std::uint8_t*>(column(Type::UInt8, rows_).data());
}

std::vector<std::optional<Window>> Placeholders::windows() {
  if (!entry_.on || !entry_.window) return {entry_.window_over()};
  if (std::holds_alternative<std::string>(*entry_.window))
    return {entry_.window_over(column(Type::Int64, line_rows_), "ns")};
  if (const std::optional<Type> type = stored(*entry_.on))
    return {entry_.window_over(column(*type, line_rows_))};
  return {entry_.window_over(column(Type::Int64, line_rows_)),
          entry_.window_over(column(Type::Float64, line_rows_))};
}

}  // namespace scanjit::stream
