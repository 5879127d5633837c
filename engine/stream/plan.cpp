// Checks a stream's options, and names the columns of its state.
#include "engine/stream/plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/job.hpp"
#include "scanjit/times.hpp"

namespace scanjit::stream {
namespace {

using engine::refuse;

void check_window(const Analysis& analysis, const StreamOptions& options,
                  const StreamWindow& window) {
  if (analysis.compacts || options.mode != Mode::Inclusive)
    refuse(
        "combination",
        "a window has an output for each row, so it cannot be exclusive or final, or have 'keep'");
  if (options.direction == Direction::Reverse)
    refuse("combination", "a stream's window cannot run in reverse");
  if (const auto* duration = std::get_if<std::string>(&window.width)) {
    static_cast<void>(ticks_in(*duration, "ns"));
    if (!window.on) refuse("window", "a window of {} needs times to be measured 'on'", *duration);
  } else if (const Scalar width = std::get<Scalar>(window.width);
             window.on ? !(width.as<double>() > 0) : width.as<std::int64_t>() < 1) {
    refuse("window", "a window cannot be {} {}", to_string(width), window.on ? "wide" : "rows");
  }
}

StreamOptions options_of(const ConfigEntry& entry) {
  const Segmentation& segments = entry.segments;
  if (segments.runs || segments.heads || segments.offsets || segments.length || segments.axis) {
    throw Error(Error::Kind::Argument,
                {entry.locate({.code = "combination",
                               .message = "a stream's rows can be divided only with 'by'"})});
  }
  StreamOptions options{.parameters = entry.parameters,
                        .key_names = files::unique_names(segments.by, {}),
                        .name = entry.name,
                        .mode = entry.mode,
                        .direction = entry.direction};
  if (entry.window)
    options.window = {*entry.window, entry.on.has_value(), entry.min_rows.value_or(1)};
  return options;
}

}  // namespace

Plan::Plan(Scan compiled, StreamOptions given)
    : scan(std::move(compiled)), options(std::move(given)) {
  if (std::set(options.key_names.begin(), options.key_names.end()).size() <
      options.key_names.size())
    refuse("duplicate-name", "two of the keys have one name");
  for (Setting& parameter : options.parameters) {
    auto* column = std::get_if<Column>(&parameter.value);
    if (column != nullptr)
      *column = parameter_memory.emplace_back(*column, engine::home_of(*column));
  }

  if (options.window) {
    check_window(analysis(), options, *options.window);
    if (analysis().nulls == Nulls::Hold) variables = analysis().outputs;
  } else {
    variables = analysis().state;
  }
  variables.push_back({engine::kStarted, Type::Bool});

  for (const Field& input : analysis().inputs) {
    if (options.window || std::ranges::count(analysis().lags, input.name, &LagField::input) > 0)
      past.push_back(input);
  }
  // With no input, only the number of rows matters, but it takes a column to count them.
  if (has_on() || (options.window && past.empty()))
    past.push_back({has_on() ? "on" : "row", Type::Int64});
}

Plan::Plan(const Engine& engine, const ConfigEntry& entry)
    : Plan(entry.compile(engine), options_of(entry)) {
  needs_order = entry.segments.order_by.has_value();
}

std::vector<files::StateField> Plan::saved_fields(const files::Names& keys) const {
  const ConfigEntry naming{.name = options.name};
  const auto name_of = [&](const std::string& own) { return naming.names_for({{own}}).front(); };
  const files::Names names = naming.names_for({variables.begin(), variables.end() - 1});
  std::vector<files::StateField> fields;
  for (std::size_t i = 0; i < names.size(); ++i)
    fields.push_back({names[i] + (options.window ? "_held" : ""), variables[i].type});
  fields.push_back({name_of(engine::kStarted), Type::Bool, true});
  for (const Field& column : past) fields.push_back({name_of(column.name + "_past")});
  files::name_apart(fields, keys);
  return fields;
}

}  // namespace scanjit::stream
