// Carries a stream's memory over to a new operator.
#include <algorithm>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/files/wording.hpp"
#include "engine/stream/core.hpp"

namespace scanjit::stream {
namespace {

using engine::refuse;

files::Names names_of(std::span<const Field> fields) {
  files::Names names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

bool are_same(const std::vector<Field>& a, const std::vector<Field>& b) {
  return names_of(a) == names_of(b) && std::ranges::equal(a, b, {}, &Field::type, &Field::type);
}

std::optional<States> adapted_states(const Memory& memory, const Plan& old, const Plan& plan) {
  const auto own = [](const Plan& each) {
    return names_of(std::span(each.variables).first(each.variables.size() - 1));
  };
  const files::Names known = own(old);
  if (!std::ranges::is_permutation(known, own(plan))) {
    refuse("state", "the new operator's state variables are {}, but the stream's are {}",
           files::quote_all(own(plan)), files::quote_all(known));
  }
  if (are_same(old.variables, plan.variables)) return std::nullopt;

  std::vector<KeySlot> slots(memory.keys.slots());
  for (KeySlot slot = 1; slot < slots.size(); ++slot)
    slots[slot] = memory.keys.holds(slot) ? slot : 0;
  const std::vector<Array> values = memory.states.rows(slots);
  std::vector<Array> columns;
  for (const auto& [name, type] : std::span(plan.variables).first(known.size())) {
    const Array& column = values[std::ranges::find(known, name) - known.begin()];
    columns.push_back(files::array_series(name, column, "the stream's state")->as(type));
  }
  columns.push_back(values.back());
  return States(plan.variables, std::move(columns));
}

std::optional<Past> adapted_past(const Memory& memory, const Plan& old, const Plan& plan) {
  if (old.has_on() == plan.has_on() && names_of(old.past) == names_of(plan.past))
    return std::nullopt;
  if (memory.keys.size() == 0 && !(memory.key_types && memory.key_types->empty()))
    return Past(plan.past.size());
  const auto inputs = names_of(std::span(old.past).first(old.past.size() - (old.has_on() ? 1 : 0)));
  std::vector<std::size_t> columns;
  for (const Field& field : plan.past) {
    const bool is_on = plan.has_on() && &field == &plan.past.back();
    const auto found = is_on ? inputs.end() : std::ranges::find(inputs, field.name);
    if (is_on ? !old.has_on() : found == inputs.end())
      refuse("state", "the new operator looks back on '{}', whose rows the stream has not kept",
             field.name);
    columns.push_back(found - inputs.begin());
  }
  return memory.past.select(columns);
}

bool counts_time(const Plan& plan) {
  return plan.options.window && std::holds_alternative<std::string>(plan.options.window->width);
}

}  // namespace

void adapt(Memory& memory, const Plan& old, const Plan& plan) {
  if (plan.options.key_names != old.options.key_names) {
    refuse("state", "the new operator's keys are {}, but the stream's are {}",
           files::quote_all(plan.options.key_names), files::quote_all(old.options.key_names));
  }
  if (plan.options.window.has_value() != old.options.window.has_value() ||
      plan.options.direction != old.options.direction ||
      (plan.has_on() && counts_time(plan) != counts_time(old)))
    refuse("state", "a stream cannot change its direction, or its kind of window");
  std::optional<States> states = adapted_states(memory, old, plan);
  std::optional<Past> past = adapted_past(memory, old, plan);
  if (states) memory.states = std::move(*states);
  if (past) memory.past = std::move(*past);
  memory.has_new_inputs |= names_of(old.analysis().inputs) != names_of(plan.analysis().inputs);
}

}  // namespace scanjit::stream
