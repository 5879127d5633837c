// A push supplies each lag as a column, from the batch's own rows and those that its keys kept.
#include <algorithm>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "engine/stream/push.hpp"

namespace scanjit::stream {
namespace {

using engine::refuse;

void check_rows(Column column, std::size_t rows, const engine::Label& label, bool may_repeat) {
  engine::check_address(column, label);
  if (column.size() == rows || (may_repeat && column.size() == 1)) return;
  refuse("column-length", "{} has {} rows, but the batch has {}", label.text(), column.size(),
         rows);
}

}  // namespace

Timeline& Push::make_timeline(std::optional<Column> on) {
  wait_for(device_, batch_.stream);
  const std::vector<Field>& fields = plan_.analysis().inputs;
  const auto inputs = inputs_for(fields, batch_.inputs);
  std::vector<CellReader> readers;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::optional<Input>& input = inputs[i];
    if (!input) refuse("missing-column", "input '{}' is missing", fields[i].name);
    check_rows(input->column, rows_, {"input", fields[i].name}, true);
    if (std::ranges::count(plan_.past, fields[i].name, &Field::name) > 0)
      readers.emplace_back(input->column, input->validity);
  }
  if (readers.size() < plan_.past.size()) readers.push_back(on ? CellReader(*on) : CellReader());

  std::optional<Column> order = batch_.order;
  if (order) {
    check_rows(*order, rows_, {"the order column", ""}, false);
    if (engine::home_of(*order).is_cuda()) order = held_.emplace_back(*order, Device::cpu());
  }
  grouping_.sort(order, plan_.options.direction);
  return timeline_.emplace(memory_.past, grouping_, std::move(readers));
}

// A parameter may set a lag, and may be smaller in this push than in the next.
std::size_t Push::find_longest_lag() {
  for (const std::int64_t rows : plan_.scan.lag_rows(request_.parameters))
    longest_lag_ = std::max(longest_lag_, static_cast<std::size_t>(rows));
  return longest_lag_;
}

void Push::supply_lags(Request& request) {
  const Timeline& timeline = timeline_.value();
  const std::vector<std::int64_t> distances = plan_.scan.lag_rows(request.parameters);
  for (std::size_t i = 0; const auto& [input, name, flag] : plan_.analysis().lags) {
    const auto distance = static_cast<std::size_t>(distances[i++]);
    const auto field = std::ranges::find(plan_.past, input, &Field::name);
    const auto column = static_cast<std::size_t>(field - plan_.past.begin());
    CellWriter values({input, field->type}, rows_);
    const CellWriter flags({flag, Type::Bool}, rows_);
    for (std::size_t key = 0; key < grouping_.keys(); ++key) {
      for (std::size_t position = timeline.old_rows(key);
           const std::size_t row : grouping_.rows_of(key)) {
        if (position >= distance) {
          values.set(row, timeline.at(key, position - distance, column));
          static_cast<bool*>(flags.values().data())[row] = true;
        }
        ++position;
      }
    }
    request.inputs.emplace_back(values.input(device_, held_)).name = name;
    request.inputs.push_back(flags.input(device_, held_));
  }
}

void Push::keep_for_lags() {
  timeline_.value().stage(std::vector(grouping_.keys(), find_longest_lag()));
}

}  // namespace scanjit::stream
