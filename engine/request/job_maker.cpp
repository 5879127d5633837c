// Matches a request's columns and values with an operator's, by name.
#include <algorithm>
#include <array>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/gradients.hpp"
#include "engine/request/job.hpp"
#include "engine/request/nulls.hpp"
#include "engine/request/overlap.hpp"
#include "engine/request/segments.hpp"
#include "engine/request/slots.hpp"
#include "engine/request/window.hpp"

namespace scanjit::engine {
namespace {

void check_combination(const analysis::Operator& op, const Request& request) {
  if (request.outputs.empty() && request.final_state.empty()) {
    refuse("missing-column", "a run needs at least one output, such as '{}'",
           op.outputs.front().name);
  }
  if (!op.keep) {
    if (request.kept_offsets) refuse("combination", "kept offsets need an operator with 'keep'");
    return;
  }
  if (request.mode == Mode::Final)
    refuse("combination", "'keep' chooses among rows, but a final output has none");
  if (request.direction == Direction::Reverse)
    refuse("combination", "'keep' writes rows in order, so it cannot run in reverse");
  if (request.segments.form() == Segments::Form::Ranges && request.segments.columns().size() == 3) {
    refuse("combination", "'keep' packs its rows together, so ranges cannot have output begins");
  }
}

class JobMaker {
 public:
  JobMaker(const analysis::Operator& op, const Request& request, std::optional<Assumed> assumed)
      : op_(op),
        request_(request),
        job_{.request = request, .scratch = request.scratch},
        slots_(job_, assumed) {}

  // With `gradients`, it is a backward job.
  Job make(const Gradients* gradients) && {
    Signature& signature = job_.form.access.signature;
    signature.exclusive = request_.mode == Mode::Exclusive;
    signature.backward = gradients != nullptr;
    if (!signature.backward) check_combination(op_, request_);
    if (has_snapshots(op_, request_, signature.backward))
      signature.snapshot_rows = snapshot_rows(op_);
    job_.form.access.direction = request_.direction;
    bind_inputs();
    bind_parameters();
    if (!signature.backward) bind_outputs();
    if (request_.window) bind_window(*request_.window);
    if (!request_.initial_state.empty() || !request_.final_state.empty()) bind_state();
    if (signature.backward) bind_gradients(op_, *gradients, slots_, job_);
    if (request_.snapshots) slots_.checker.add({"the snapshots", ""}, *request_.snapshots);
    const auto keeps = static_cast<bool>(op_.keep);
    std::optional<LineBinder> lines;
    if (request_.segments.has_axis()) lines.emplace(job_, keeps, std::move(slots_.unfitted));
    bind_segments(keeps, slots_.checker, lines ? &*lines : nullptr, job_);
    if (signature.snapshot_rows > 0) job_.form.interleaved = false;
    find_overlaps(op_, job_);
    for (const auto& [position, input] : with_validity_) add_validity(op_, position, *input, job_);
    check_nulls(op_, job_);
    check_history(op_, job_);
    if (job_.device.is_cuda()) job_.sort_groups();
    if (job_.window) job_.window->shallow = job_.device.is_cuda();
    return std::move(job_);
  }

 private:
  using Role = Slot::Role;
  using Source = Slot::Source;

  void bind_inputs() {
    const auto own = op_.own_columns();
    auto given = match(own, request_.inputs, "input");
    for (const analysis::Shift& shift : op_.shifts) {
      if (!given[shift.value] && !given[shift.flag]) job_.shifts.push_back(shift);
    }
    for (int i = 0; i < std::ssize(own); ++i) {
      const Slot slot{Role::Input, i, own[i].type};
      const auto fills = [&](const auto& shift) { return i == shift.value || i == shift.flag; };
      if (std::ranges::any_of(job_.shifts, fills)) {
        slots_.add_absent(slot);
        continue;
      }
      std::optional<Operand>& operand = given[i];
      if (!operand) refuse("missing-column", "input '{}' is missing", own[i].name);
      if (const Input& input = request_.inputs[operand->entry];
          !operand->scalar && input.validity.bits != nullptr) {
        slots_.checker.add({"the validity of input", input.name}, bitmap_of(input));
        with_validity_.emplace_back(job_.columns.size(), &input);
      }
      slots_.add_value(slot, {"input", own[i].name}, own[i], std::move(*operand));
    }
  }

  void bind_window(const Window& window) {
    const int parameters = static_cast<int>(op_.parameters.size());
    const analysis::WindowForm& form = job_.window.emplace(window_form(op_, request_));
    job_.add(Role::Parameter, parameters, width_of(window));
    job_.add(Role::Parameter, parameters + 1,
             ir::Value::of(static_cast<std::int64_t>(std::min(window.min_rows, kMaxRows))));
    if (!form.on) return;
    slots_.add_column({Role::Input, static_cast<int>(op_.columns.size()), *form.on},
                      {"the column that the window is on", ""},
                      operand_along(window.on.value(), request_.segments));
  }

  void bind_parameters() {
    auto given = match(op_.parameters, request_.parameters, "parameter");
    for (int i = 0; auto& operand : given) {
      const auto& [name, type, default_value] = op_.parameters[i];
      if (operand) {
        slots_.add_value({Role::Parameter, i, type, Source::Segment}, {"parameter", name},
                         {name, type}, std::move(*operand));
      } else if (default_value) {
        job_.add(Role::Parameter, i, *default_value);
      } else {
        refuse("missing-parameter", "parameter '{}' has no default, so it needs a value", name);
      }
      ++i;
    }
  }

  void bind_outputs() {
    auto given = match(op_.own_outputs(), request_.outputs, "output");
    const Source source = request_.mode == Mode::Final ? Source::Segment : Source::Row;
    for (int i = 0; auto& operand : given) {
      const Slot slot{Role::Output, i, op_.outputs[i].type, source};
      if (operand) {
        slots_.add_column(slot, {"output", op_.outputs[i].name}, std::move(*operand));
      } else {
        slots_.add_absent(slot);
      }
      ++i;
    }
    if (const auto& flags = request_.null_flags) {
      const std::array fields{analysis::Field{flags->name}};
      slots_.add_column({Role::NullFlag, 0, ir::Type::Bool, source},
                        {"the column of null flags", ""},
                        match(fields, std::vector{*flags}, "column of null flags").front().value());
    }
  }

  // A state variable that is itself called `started` comes first, and so takes the name. A second
  // entry of that name is then the flag.
  void bind_state() {
    const auto check_count = [&](std::size_t count) {
      if (count <= analysis::kMaxScalars + 1) return;
      refuse("too-large", "a run can be given, or give back, at most {} of the state's {} scalars",
             analysis::kMaxScalars, op_.state.size());
    };
    check_count(std::max(request_.initial_state.size(), request_.final_state.size()));
    std::vector<analysis::Field> fields(op_.own_state().begin(), op_.own_state().end());
    fields.push_back({kStarted, ir::Type::Bool});
    auto initial = match(fields, request_.initial_state, "state variable");
    auto final = match(fields, request_.final_state, "state variable");
    for (const auto* given : {&initial, &final})
      check_count(std::ranges::count_if(*given, &std::optional<Operand>::has_value));
    for (int i = 0; i < std::ssize(fields); ++i) {
      const bool is_flag = i + 1 == std::ssize(fields);
      const int index = is_flag ? 0 : i;
      const auto& [name, type] = fields[i];
      if (auto& operand = initial[i]) {
        slots_.add_value(
            {is_flag ? Role::InitialStarted : Role::InitialState, index, type, Source::Segment},
            {"initial state", name}, fields[i], std::move(*operand));
      }
      if (auto& operand = final[i]; operand && !job_.signature().backward) {
        slots_.add_column(
            {is_flag ? Role::FinalStarted : Role::FinalState, index, type, Source::Segment},
            {"final state", name}, std::move(*operand));
      }
    }
  }

  const analysis::Operator& op_;
  const Request& request_;
  Job job_;
  SlotBinder slots_;
  std::vector<std::pair<std::size_t, const Input*>> with_validity_;  // By place among the columns.
};

}  // namespace

std::vector<std::optional<ir::Value>> parameter_values(const analysis::Operator& op,
                                                       const std::vector<Setting>& given) {
  std::vector<std::optional<ir::Value>> values;
  for (const auto& operand : match(op.parameters, given, "parameter")) {
    const auto& [name, type, default_value] = op.parameters[values.size()];
    if (operand && operand->scalar) {
      values.emplace_back(value_for("parameter", {name, type}, *operand->scalar));
    } else {
      values.push_back(operand ? std::nullopt : default_value);
    }
  }
  return values;
}

Job make_job(const analysis::Operator& op, const Request& request, std::optional<Assumed> assumed) {
  return JobMaker(op, request, assumed).make(nullptr);
}

Job make_backward_job(const analysis::Operator& op, const Request& request,
                      const Gradients& gradients) {
  return JobMaker(op, request, std::nullopt).make(&gradients);
}

}  // namespace scanjit::engine
