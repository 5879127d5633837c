// Matches a request's columns and values with an operator's, by name.
#include "engine/request/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/overlap.hpp"
#include "engine/request/segments.hpp"

namespace scanjit::engine {
namespace {

// For each of `fields`, the entry of `given` with its name, or null. Where two fields have one
// name, its entries go to them in order.
template <class Field, class Given>
std::vector<const Given*> match(const std::vector<Field>& fields, const std::vector<Given>& given,
                                std::string_view kind) {
  std::vector<const Given*> matched(fields.size());
  for (const Given& entry : given) {
    auto field = std::ranges::find(fields, entry.name, &Field::name);
    if (field == fields.end()) {
      std::string known;
      for (const Field& each : fields)
        known += fmt::format("{}'{}'", known.empty() ? "" : ", ", each.name);
      refuse("unknown-name", "the operator has no {} '{}'; it has {}", kind, entry.name,
             known.empty() ? "none" : known);
    }
    while (matched[field - fields.begin()] != nullptr) {
      field = std::ranges::find(field + 1, fields.end(), entry.name, &Field::name);
      if (field == fields.end())
        refuse("duplicate-name", "{} '{}' is given twice", kind, entry.name);
    }
    matched[field - fields.begin()] = &entry;
  }
  return matched;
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
      : op_(op), request_(request), job_{.request = request}, checker_(assumed) {}

  Job make() && {
    check_combination(op_, request_);
    job_.form.access.signature.exclusive = request_.mode == Mode::Exclusive;
    job_.form.access.direction = request_.direction;
    bind_inputs();
    bind_parameters();
    bind_outputs();
    if (!request_.initial_state.empty() || !request_.final_state.empty()) bind_state();
    bind_segments(static_cast<bool>(op_.keep), checker_, job_);
    find_overlaps(op_, job_);
    return std::move(job_);
  }

 private:
  using Role = Slot::Role;
  using Source = Slot::Source;

  void append(const Slot& slot, Column column) {
    job_.form.access.signature.columns.push_back(slot);
    job_.columns.push_back(column);
  }

  void append(Role role, int index, ir::Value value) {
    job_.form.access.signature.scalars.push_back({role, index, value.type, Source::Run});
    job_.scalars.push_back(value);
  }

  void add_column(Slot slot, Label label, Column column) {
    if (computed_as(column.type()) != slot.type) {
      refuse("column-type", "{} is {}, but the operator has {}", label.text(),
             to_string(column.type()), to_string(to_public(slot.type)));
    }
    if (slot.is_written() && column.stride() == 0 && column.size() > 1)
      refuse("overlap", "{} has a stride of 0", label.text());
    using Rows = ColumnChecker::Rows;
    checker_.add(slot.is_per_segment() ? Rows::Segment
                 : slot.is_written()   ? Rows::Output
                                       : Rows::Input,
                 std::move(label), column);
    slot.encoding = encoding_of(column.type());
    append(slot, column);
  }

  // One value for the run, or one for each segment.
  void add_setting(Role role, int index, std::string_view kind, const analysis::Field& field,
                   const Setting& setting) {
    if (const auto* scalar = std::get_if<Scalar>(&setting.value))
      return append(role, index, value_for(kind, field, *scalar));
    add_column({role, index, field.type, Source::Segment}, {kind, field.name},
               std::get<Column>(setting.value));
  }

  void bind_inputs() {
    const auto given = match(op_.columns, request_.inputs, "input");
    for (int i = 0; i < std::ssize(given); ++i) {
      const auto& [name, type] = op_.columns[i];
      if (given[i] == nullptr) refuse("missing-column", "input '{}' is missing", name);
      add_column({Role::Input, i, type}, {"input", name}, given[i]->column);
    }
  }

  void bind_parameters() {
    const auto given = match(op_.parameters, request_.parameters, "parameter");
    for (int i = 0; i < std::ssize(given); ++i) {
      const auto& [name, type, default_value] = op_.parameters[i];
      if (given[i] != nullptr) {
        add_setting(Role::Parameter, i, "parameter", {name, type}, *given[i]);
      } else if (default_value) {
        append(Role::Parameter, i, *default_value);
      } else {
        refuse("missing-parameter", "parameter '{}' has no default, so it needs a value", name);
      }
    }
  }

  void bind_outputs() {
    const auto given = match(op_.outputs, request_.outputs, "output");
    const Source source = request_.mode == Mode::Final ? Source::Segment : Source::Row;
    for (int i = 0; i < std::ssize(given); ++i) {
      const Slot slot{Role::Output, i, op_.outputs[i].type, source};
      if (given[i] == nullptr) {
        append(slot, {});
      } else {
        add_column(slot, {"output", op_.outputs[i].name}, given[i]->column);
      }
    }
  }

  // A state variable that is itself called `started` comes first, and so takes the name. A second
  // entry of that name is then the flag.
  void bind_state() {
    if (std::max(request_.initial_state.size(), request_.final_state.size()) >
        analysis::kMaxScalars + 1) {
      refuse("too-large", "a run can be given, or give back, at most {} of the state's {} scalars",
             analysis::kMaxScalars, op_.state.size());
    }
    std::vector<analysis::Field> fields = op_.state;
    fields.push_back({kStarted, ir::Type::Bool});
    const auto initial = match(fields, request_.initial_state, "state variable");
    const auto final = match(fields, request_.final_state, "state variable");
    for (int i = 0; i < std::ssize(fields); ++i) {
      const bool is_flag = i == std::ssize(op_.state);
      const int index = is_flag ? 0 : i;
      if (initial[i] != nullptr) {
        add_setting(is_flag ? Role::InitialStarted : Role::InitialState, index, "initial state",
                    fields[i], *initial[i]);
      }
      if (final[i] != nullptr) {
        add_column({is_flag ? Role::FinalStarted : Role::FinalState, index, fields[i].type,
                    Source::Segment},
                   {"final state", fields[i].name}, final[i]->column);
      }
    }
  }

  const analysis::Operator& op_;
  const Request& request_;
  Job job_;
  ColumnChecker checker_;
};

}  // namespace

Job make_job(const analysis::Operator& op, const Request& request, std::optional<Device> assumed) {
  return JobMaker(op, request, assumed).make();
}

}  // namespace scanjit::engine
