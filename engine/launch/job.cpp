// Matches a request's columns and values with an operator's, by name.
#include "engine/launch/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/launch/convert.hpp"
#include "engine/launch/memory.hpp"
#include "engine/launch/overlap.hpp"
#include "engine/launch/segments.hpp"

namespace scanjit::engine {
namespace {

// For each of `fields`, the entry of `given` with its name, or null.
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
    if (matched[field - fields.begin()] != nullptr && fields.back().name == entry.name)
      field = fields.end() - 1;
    if (std::exchange(matched[field - fields.begin()], &entry) != nullptr)
      refuse("duplicate-name", "{} '{}' is given twice", kind, entry.name);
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
      : op_(op), request_(request), job_{.request = request}, census_(assumed) {}

  Job make() && {
    check_combination(op_, request_);
    job_.form.exclusive = request_.mode == Mode::Exclusive;
    job_.form.final = request_.mode == Mode::Final;
    bind_inputs();
    bind_parameters();
    bind_outputs();
    if (!request_.initial_state.empty() || !request_.final_state.empty()) bind_state();
    bind_segments(static_cast<bool>(op_.keep), census_, job_);
    find_overlaps(op_, job_);
    return std::move(job_);
  }

 private:
  void add(bool is_input, Census::Rows rows, std::string_view kind, const analysis::Field& field,
           Column column) {
    std::vector<Column>& columns = is_input ? job_.inputs : job_.outputs;
    if (computed_as(column.type()) != field.type) {
      refuse("column-type", "{} '{}' is {}, but the operator has {}", kind, field.name,
             to_string(column.type()), to_string(to_public(field.type)));
    }
    if (!is_input && column.stride() == 0 && column.size() > 1)
      refuse("overlap", "{} '{}' has a stride of 0", kind, field.name);
    if (column.type() != to_public(field.type)) {
      (is_input ? job_.form.half_inputs
                : job_.form.half_outputs)[static_cast<int>(columns.size())] = column.type();
    }
    census_.add(rows, {kind, field.name}, column);
    columns.push_back(column);
  }

  void bind_inputs() {
    const auto given = match(op_.columns, request_.inputs, "input");
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (given[i] == nullptr)
        refuse("missing-column", "input '{}' is missing", op_.columns[i].name);
      add(true, Census::Rows::Input, "input", op_.columns[i], given[i]->column);
    }
  }

  void bind_parameters() {
    const auto given = match(op_.parameters, request_.parameters, "parameter");
    for (std::size_t i = 0; i < given.size(); ++i) {
      const auto& [name, type, default_value] = op_.parameters[i];
      if (given[i] == nullptr) {
        if (!default_value)
          refuse("missing-parameter", "parameter '{}' has no default, so it needs a value", name);
        job_.parameters.push_back(*default_value);
      } else if (const auto* scalar = std::get_if<Scalar>(&given[i]->value)) {
        job_.parameters.push_back(value_for("parameter", {name, type}, *scalar));
      } else {
        job_.parameters.push_back({type});
        job_.form.segment_parameters.push_back(static_cast<int>(i));
        add(true, Census::Rows::Segment, "parameter", {name, type},
            std::get<Column>(given[i]->value));
      }
    }
  }

  void bind_outputs() {
    const auto given = match(op_.outputs, request_.outputs, "output");
    const auto rows = job_.form.final ? Census::Rows::Segment : Census::Rows::Output;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (given[i] == nullptr) {
        job_.outputs.emplace_back();
      } else {
        add(false, rows, "output", op_.outputs[i], given[i]->column);
      }
    }
  }

  // A state variable that is itself called `started` comes first, and so takes the name. A second
  // entry of that name is then the flag.
  void bind_state() {
    std::vector<analysis::Field> fields = op_.state;
    fields.push_back({kStarted, ir::Type::Bool});
    const auto initial = match(fields, request_.initial_state, "state variable");
    const auto final = match(fields, request_.final_state, "state variable");
    for (int i = 0; std::cmp_less(i, fields.size()); ++i) {
      if (initial[i] != nullptr) {
        const auto* column = std::get_if<Column>(&initial[i]->value);
        job_.form.initial_state.push_back({i, column != nullptr});
        if (column != nullptr) {
          add(true, Census::Rows::Segment, "initial state", fields[i], *column);
        } else {
          job_.parameters.push_back(
              value_for("initial state", fields[i], std::get<Scalar>(initial[i]->value)));
        }
      }
      if (final[i] != nullptr) {
        job_.form.final_state.push_back(i);
        add(false, Census::Rows::Segment, "final state", fields[i], final[i]->column);
      }
    }
  }

  const analysis::Operator& op_;
  const Request& request_;
  Job job_;
  Census census_;
};

}  // namespace

Job make_job(const analysis::Operator& op, const Request& request, std::optional<Device> assumed) {
  return JobMaker(op, request, assumed).make();
}

}  // namespace scanjit::engine
