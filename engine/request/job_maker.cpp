// Matches a request's columns and values with an operator's, by name.
#include <algorithm>
#include <array>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/job.hpp"
#include "engine/request/lines.hpp"
#include "engine/request/nulls.hpp"
#include "engine/request/overlap.hpp"
#include "engine/request/segments.hpp"
#include "engine/request/window.hpp"

namespace scanjit::engine {
namespace {

Given given_of(const Setting& setting) {
  const auto* column = std::get_if<Column>(&setting.value);
  return {setting.name, std::get_if<Scalar>(&setting.value), column != nullptr ? *column : Column(),
          setting.dimensions};
}

template <class Entry>
Given given_of(const Entry& entry) {
  return {entry.name, nullptr, entry.column, entry.dimensions};
}

template <class Entry>
std::vector<std::optional<Operand>> match(const auto& fields, const std::vector<Entry>& entries,
                                          std::string_view kind) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const auto& field : fields) names.push_back(field.name);
  std::vector<Given> given;
  given.reserve(entries.size());
  for (const Entry& entry : entries) given.push_back(given_of(entry));
  return match_operands(names, given, kind, std::is_same_v<Entry, Output>);
}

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

ir::Value value_for(std::string_view kind, const analysis::Field& field, Scalar given) {
  const std::optional<Scalar> value = given.to(to_public(field.type));
  if (!value) {
    refuse("parameter-value", "{} '{}' is {}, which cannot hold {}", kind, field.name,
           to_string(to_public(field.type)), to_string(given));
  }
  return to_ir(*value);
}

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
  JobMaker(const analysis::Operator& op, const Request& request, std::optional<Device> assumed)
      : op_(op),
        request_(request),
        job_{.request = request, .scratch = request.scratch},
        checker_(assumed) {}

  Job make() && {
    check_combination(op_, request_);
    job_.form.access.signature.exclusive = request_.mode == Mode::Exclusive;
    job_.form.access.direction = request_.direction;
    bind_inputs();
    bind_parameters();
    bind_outputs();
    if (request_.window) bind_window(*request_.window);
    if (!request_.initial_state.empty() || !request_.final_state.empty()) bind_state();
    const auto keeps = static_cast<bool>(op_.keep);
    std::optional<LineBinder> lines;
    if (request_.segments.has_axis()) lines.emplace(job_, keeps, std::move(unfitted_));
    bind_segments(keeps, checker_, lines ? &*lines : nullptr, job_);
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

  void append(const Slot& slot, Column column, const void* first) {
    job_.add(slot, column, {{const_cast<void*>(first), column.stride()}, {}});
  }

  static void set_encoding(Slot& slot, Type stored, const Label& label) {
    slot.encoding = encoding_of(stored);
    if (computed_as(stored) == slot.type) return;
    if (slot.is_written() || !widens(stored, slot.type)) {
      refuse("column-type", "{} is {}, but the operator has {}", label.text(), to_string(stored),
             to_string(to_public(slot.type)));
    }
    if (slot.encoding == Slot::Encoding::Plain) slot.narrower = computed_as(stored);
  }

  // Without an axis, an array has one dimension, or one value that every row or segment gets.
  static std::optional<Column> flatten(const Operand& operand, const Label& label,
                                       bool is_written) {
    const auto& [first, shape, strides] = operand.array.value();
    const std::size_t size = shape.empty() ? 1 : shape.back();
    const auto along = operand.array->broadcast({size}, is_written);
    if (!along) {
      refuse("column-length", "{} has the shape {}, but with no axis a run has one dimension",
             label.text(), to_string(shape));
    }
    if (size == 1 && !is_written) return std::nullopt;
    return Column(operand.column.type(), first, size, size > 1 ? along->front() : 1);
  }

  void add_column(Slot slot, Label label, Operand operand) {
    Column column = operand.column;
    set_encoding(slot, column.type(), label);
    if (slot.is_written() && column.stride() == 0 && column.size() > 1)
      refuse("overlap", "{} has a stride of 0", label.text());
    if (request_.segments.has_axis()) {
      checker_.add(label, column);
      append(slot, column, operand.array ? operand.array->first : column.data());
      unfitted_.push_back({job_.columns.size() - 1, std::move(label), std::move(operand.array)});
      return;
    }
    if (const auto flat = operand.array ? flatten(operand, label, slot.is_written()) : column) {
      using Rows = ColumnChecker::Rows;
      column = *flat;
      checker_.add(slot.is_per_segment() ? Rows::Segment
                   : slot.is_written()   ? Rows::Output
                                         : Rows::Input,
                   std::move(label), column);
    } else {
      column = {column.type(), column.data(), 1, 0};
      checker_.add(slot.is_per_segment() ? ColumnChecker::Rows::RepeatedSetting
                                         : ColumnChecker::Rows::RepeatedInput,
                   std::move(label), column);
    }
    append(slot, column, column.data());
  }

  // An array of one value in host memory is read at once, so it may go with rows on a GPU.
  void add_value(const Slot& slot, Label label, const analysis::Field& field, Operand operand) {
    const Column column = operand.column;
    if (slot.is_per_segment() && operand.array && column.data() != nullptr &&
        std::ranges::all_of(operand.array->shape, [](std::size_t size) { return size == 1; }) &&
        !home_of(column).is_cuda())
      operand.scalar = Scalar(column.type(), column.data());
    if (operand.scalar)
      return job_.add(slot.role, slot.index, value_for(label.kind, field, *operand.scalar));
    add_column(slot, std::move(label), std::move(operand));
  }

  void bind_inputs() {
    const auto own =
        std::span(op_.columns).first(op_.gaps ? op_.gaps->present : op_.columns.size());
    auto given = match(own, request_.inputs, "input");
    for (const analysis::Shift& shift : op_.shifts) {
      if (!given[shift.value] && !given[shift.flag]) job_.shifts.push_back(shift);
    }
    for (int i = 0; i < std::ssize(own); ++i) {
      const Slot slot{Role::Input, i, own[i].type};
      const auto fills = [&](const auto& shift) { return i == shift.value || i == shift.flag; };
      if (std::ranges::any_of(job_.shifts, fills)) {
        append(slot, {}, nullptr);
        continue;
      }
      std::optional<Operand>& operand = given[i];
      if (!operand) refuse("missing-column", "input '{}' is missing", own[i].name);
      if (const Input& input = request_.inputs[operand->entry];
          !operand->scalar && input.validity.bits != nullptr) {
        checker_.add({"the validity of input", input.name}, bitmap_of(input));
        with_validity_.emplace_back(job_.columns.size(), &input);
      }
      add_value(slot, {"input", own[i].name}, own[i], std::move(*operand));
    }
  }

  void bind_window(const Window& window) {
    const int parameters = static_cast<int>(op_.parameters.size());
    const analysis::WindowForm& form = job_.window.emplace(window_form(op_, request_));
    job_.add(Role::Parameter, parameters, width_of(window));
    job_.add(Role::Parameter, parameters + 1,
             ir::Value::of(static_cast<std::int64_t>(std::min(window.min_rows, kMaxRows))));
    if (!form.on) return;
    add_column({Role::Input, static_cast<int>(op_.columns.size()), *form.on},
               {"the column that the window is on", ""},
               operand_along(window.on.value(), request_.segments));
  }

  void bind_parameters() {
    auto given = match(op_.parameters, request_.parameters, "parameter");
    for (int i = 0; auto& operand : given) {
      const auto& [name, type, default_value] = op_.parameters[i];
      if (operand) {
        add_value({Role::Parameter, i, type, Source::Segment}, {"parameter", name}, {name, type},
                  std::move(*operand));
      } else if (default_value) {
        job_.add(Role::Parameter, i, *default_value);
      } else {
        refuse("missing-parameter", "parameter '{}' has no default, so it needs a value", name);
      }
      ++i;
    }
  }

  void bind_outputs() {
    auto given = match(std::span(op_.outputs).first(op_.outputs.size() - op_.nullable),
                       request_.outputs, "output");
    const Source source = request_.mode == Mode::Final ? Source::Segment : Source::Row;
    for (int i = 0; auto& operand : given) {
      const Slot slot{Role::Output, i, op_.outputs[i].type, source};
      if (operand) {
        add_column(slot, {"output", op_.outputs[i].name}, std::move(*operand));
      } else {
        append(slot, {}, nullptr);
      }
      ++i;
    }
    if (const auto& flags = request_.null_flags) {
      const std::array fields{analysis::Field{flags->name}};
      add_column({Role::NullFlag, 0, ir::Type::Bool, source}, {"the column of null flags", ""},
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
    std::vector<analysis::Field> fields = op_.state;
    if (op_.gaps) fields.resize(op_.gaps->own_state);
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
        add_value(
            {is_flag ? Role::InitialStarted : Role::InitialState, index, type, Source::Segment},
            {"initial state", name}, fields[i], std::move(*operand));
      }
      if (auto& operand = final[i]) {
        add_column({is_flag ? Role::FinalStarted : Role::FinalState, index, type, Source::Segment},
                   {"final state", name}, std::move(*operand));
      }
    }
  }

  const analysis::Operator& op_;
  const Request& request_;
  Job job_;
  ColumnChecker checker_;
  std::vector<Unfitted> unfitted_;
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

Job make_job(const analysis::Operator& op, const Request& request, std::optional<Device> assumed) {
  return JobMaker(op, request, assumed).make();
}

}  // namespace scanjit::engine
