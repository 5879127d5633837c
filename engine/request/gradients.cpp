// Given gradients are matched as settings are, and wanted ones as outputs that may broadcast.
#include "engine/request/gradients.hpp"

#include <algorithm>

#include "analysis/transforms/adjoint.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

using Role = Slot::Role;
using Source = Slot::Source;

int bytes_of(std::span<const analysis::Field> fields) {
  int bytes = 0;
  for (const analysis::Field& field : fields) bytes += ir::size_of(field.type);
  return bytes;
}

void check_float(const Label& label, ir::Type type) {
  if (ir::is_float(type)) return;
  refuse("no-gradient", "there is no {}, which is {}: only floating-point values have one",
         label.text(), to_string(to_public(type)));
}

void add_given(std::span<const analysis::Field> fields, const std::vector<Setting>& entries,
               Slot slot, std::string_view kind, SlotBinder& slots) {
  for (auto& operand : match(fields, entries, kind)) {
    const analysis::Field& field = fields[slot.index];
    slot.type = field.type;
    if (operand) {
      check_float({kind, field.name}, field.type);
      slots.add_value(slot, {kind, field.name}, field, std::move(*operand));
    }
    ++slot.index;
  }
}

void add_wanted(const auto& fields, const std::vector<Output>& entries, Slot slot,
                std::string_view kind, SlotBinder& slots, Job& job) {
  for (int index = 0; auto& operand : match(fields, entries, kind)) {
    const auto& field = fields[slot.index = index++];
    if (!operand) continue;
    const Label label{kind, field.name};
    check_float(label, field.type);
    const Column column = operand->column;
    slot.type = computed_as(column.type());
    if (!ir::is_float(slot.type))
      refuse("column-type", "{} must be floating-point, not {}", label.text(),
             to_string(column.type()));
    const auto is_subject = [&](const Slot& each) {
      return each.role == slot.subject() && each.index == slot.index;
    };
    if (!job.signature().has(is_subject))
      refuse("missing-column", "there is no {}, since the request gives none", label.text());
    const Strided flat{column.data(), {column.size()}, {column.stride()}};
    if (!operand->array && column.size() == 1) operand->array = flat;
    job.gradients.emplace_back(column.type(), operand->array.value_or(flat));
    slots.add_column(slot, label, std::move(*operand));
  }
}

}  // namespace

bool has_snapshots(const analysis::Operator& op, const Request& request, bool backward) {
  if (!backward && !request.snapshots) return false;
  analysis::check_differentiable(op);
  if (request.window) refuse("no-gradient", "a run over a window has no gradient");
  // Only their values say how many rows ranges hold.
  return backward || request.segments.form() != Segments::Form::Ranges;
}

// A GPU's thread keeps a chunk's rows and states, or if those are wide the states alone.
int snapshot_rows(const analysis::Operator& op) {
  const int state = bytes_of(op.state);
  if (bytes_of(op.columns) + bytes_of(op.outputs) + state <= 20) return 32;
  return state <= 128 ? 16 : 8;
}

void bind_gradients(const analysis::Operator& op, const Gradients& gradients, SlotBinder& slots,
                    Job& job) {
  const Source of_outputs = job.request.mode == Mode::Final ? Source::Segment : Source::Row;
  add_given(op.own_outputs(), gradients.outputs,
            {.role = Role::OutputGradient, .source = of_outputs}, "gradient of output", slots);
  add_given(op.own_state(), gradients.final_state,
            {.role = Role::FinalGradient, .source = Source::Segment}, "gradient of final state",
            slots);
  add_wanted(op.own_columns(), gradients.inputs, {Role::InputGradient}, "gradient of input", slots,
             job);
  add_wanted(op.parameters, gradients.parameters,
             {.role = Role::ParameterGradient, .source = Source::Segment}, "gradient of parameter",
             slots, job);
  add_wanted(op.own_state(), gradients.initial_state,
             {.role = Role::InitialGradient, .source = Source::Segment},
             "gradient of initial state", slots, job);
  if (gradients.outputs.empty() && gradients.final_state.empty())
    refuse("missing-column", "a backward pass needs the gradient of an output or a final state");
  if (job.gradients.empty())
    refuse("missing-column", "a backward pass needs a column for at least one gradient to write");
}

}  // namespace scanjit::engine
