// Matches a request's columns and parameters with an operator's, by name.
#include "engine/launch/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "engine/launch/convert.hpp"
#include "engine/launch/memory.hpp"
#include "engine/launch/offsets.hpp"

namespace scanjit::engine {
namespace {

Column offsets_of(const Request& request) {
  return request.segments.columns().empty() ? Column() : request.segments.columns()[0];
}

// For each of `fields`, the entry of `given` with its name, or null.
template <class Field, class Given>
std::vector<const Given*> match(const std::vector<Field>& fields, const std::vector<Given>& given,
                                std::string_view kind) {
  std::vector<const Given*> matched(fields.size());
  for (const Given& entry : given) {
    const auto field = std::ranges::find(fields, entry.name, &Field::name);
    if (field == fields.end()) {
      std::string known;
      for (const Field& each : fields)
        known += fmt::format("{}'{}'", known.empty() ? "" : ", ", each.name);
      refuse("unknown-name", "the operator has no {} '{}'; it has {}", kind, entry.name,
             known.empty() ? "none" : known);
    }
    if (std::exchange(matched[field - fields.begin()], &entry) != nullptr) {
      refuse("duplicate-name", "{} '{}' is given twice", kind, entry.name);
    }
  }
  return matched;
}

ir::Values bind_parameters(const analysis::Operator& op, const Request& request) {
  const auto given = match(op.parameters, request.parameters, "parameter");
  ir::Values values;
  for (const auto& [name, type, default_value] : op.parameters) {
    if (const Setting* parameter = given[values.size()]) {
      const std::optional<Scalar> value = std::get<Scalar>(parameter->value).to(to_public(type));
      if (!value) {
        refuse("parameter-value", "parameter '{}' is {}, which cannot hold {}", name,
               to_string(to_public(type)), to_string(std::get<Scalar>(parameter->value)));
      }
      values.push_back(to_ir(*value));
    } else if (default_value) {
      values.push_back(*default_value);
    } else {
      refuse("missing-parameter", "parameter '{}' has no default, so it needs a value", name);
    }
  }
  return values;
}

// Every column must have the length and the home of `model`.
void check_column(std::string_view kind, const analysis::Field& field, Column column,
                  const Output& model, Device device) {
  if (column.type() != to_public(field.type)) {
    refuse("column-type", "{} '{}' is {}, but the operator has {}", kind, field.name,
           to_string(column.type()), to_string(to_public(field.type)));
  }
  if (column.size() != model.column.size()) {
    refuse("column-length", "{} '{}' has {} rows, but output '{}' has {}", kind, field.name,
           column.size(), model.name, model.column.size());
  }
  check_address(column, kind, field.name);
  if (column.data() != model.column.data() && column.size() > 0 && home_of(column) != device) {
    refuse("mixed-devices", "{} '{}' is on {}, but output '{}' is on {}", kind, field.name,
           to_string(home_of(column)), model.name, to_string(device));
  }
}

void check_outputs_apart(const Request& request) {
  for (const Output& output : request.outputs) {
    for (const Output* other = request.outputs.data(); other != &output; ++other) {
      if (overlap(output.column, other->column))
        refuse("overlap", "outputs '{}' and '{}' overlap in memory", other->name, output.name);
    }
    if (overlap(output.column, offsets_of(request)))
      refuse("overlap", "output '{}' overlaps the offsets in memory", output.name);
  }
}

std::optional<Job::Overlap> find_overlap(std::size_t view, Column input, const Request& request) {
  std::optional<Job::Overlap> found;
  for (const Output& output : request.outputs) {
    if (!overlap(input, output.column)) continue;
    const bool same =
        input.data() == output.column.data() && bytes_of(input) == bytes_of(output.column);
    found = {view, bytes_of(input), same};
  }
  return found;
}

}  // namespace

Job make_job(const analysis::Operator& op, const Request& request) {
  const auto inputs = match(op.columns, request.inputs, "input");
  const auto outputs = match(op.outputs, request.outputs, "output");
  if (request.outputs.empty())
    refuse("missing-column", "a run needs at least one output, such as '{}'",
           op.outputs.front().name);
  const Output& model = request.outputs.front();

  // Empty columns are nowhere, so then only the offsets can say where the work is.
  Job job{.device = home_of(model.column.size() > 0 ? Column(model.column) : offsets_of(request)),
          .stream = request.stream,
          .rows = static_cast<std::int64_t>(model.column.size()),
          .parameters = bind_parameters(op, request)};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) refuse("missing-column", "input '{}' is missing", op.columns[i].name);
    const Column column = inputs[i]->column;
    check_column("input", op.columns[i], column, model, job.device);
    if (const auto found = find_overlap(i, column, request)) job.overlaps.push_back(*found);
    job.views.push_back({const_cast<void*>(column.data()), 1});
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != nullptr)
      check_column("output", op.outputs[i], outputs[i]->column, model, job.device);
    job.views.push_back({outputs[i] != nullptr ? outputs[i]->column.data() : nullptr, 1});
  }
  check_outputs_apart(request);
  bind_segments(request.segments, job);
  return job;
}

}  // namespace scanjit::engine
