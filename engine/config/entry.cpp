// Compiles a config entry, and moves what is said about it to its place in the config.
#include <algorithm>

#include "engine/config/origin.hpp"
#include "engine/core/convert.hpp"
#include "engine/request/operand.hpp"
#include "scanjit/times.hpp"

namespace scanjit {
namespace {

using config::Node;

const Node* child(const Node* table, std::string_view key) {
  if (table == nullptr) return nullptr;
  const auto found = std::ranges::find(table->children, key, &Node::key);
  return found == table->children.end() ? nullptr : &*found;
}

/// Finds a line and a column of `value.text` in the config. Each line is searched for, since
/// escapes shift them; one that holds an escape itself gets no column.
Diagnostic place_within(const config::Document& document, const Node& value, int line, int column) {
  const std::string_view written = std::string_view(document.text).substr(0, value.end);
  std::string_view rest = value.text;
  std::size_t at = value.begin;
  for (; line > 0 && !rest.empty(); --line) {
    const std::string_view text = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    const std::size_t found = written.find(text, at);
    if (found == std::string_view::npos) continue;
    at = found + text.size();
    if (line > 1) continue;
    Diagnostic place = document.place(found);
    place.column = column + static_cast<int>(found - (written.rfind('\n', found) + 1));
    return place;
  }
  return document.place(at);
}

/// Holds the names in `set`, `bind` and `type` to the operator's own.
class Checker {
 public:
  Checker(const ConfigEntry& entry, const Analysis& analysis)
      : entry_(entry), analysis_(analysis) {}

  void check() const {
    std::vector<Field> parameters;
    for (const ParameterField& field : analysis_.parameters) {
      parameters.push_back({field.name, field.type});
    }
    for (const auto& [name, shape] : entry_.lists) check_list(parameters, name, shape);
    for (const auto& [name, setting] : entry_.parameters) {
      const Type type = type_in(parameters, "set", name, "parameter");
      const auto* value = std::get_if<Scalar>(&setting);
      if (value == nullptr || value->to(type)) continue;
      refuse("set", name,
             fmt::format("parameter '{}': {} does not fit in {}", name, to_string(*value),
                         to_string(type)));
    }
    for (const auto& binding : entry_.bindings) {
      static_cast<void>(type_in(analysis_.inputs, "bind", binding.first, "input"));
    }
    const std::vector<std::string> columns = entry_.names_for(analysis_.outputs);
    for (const auto& [name, meaning] : entry_.meanings) {
      if (std::ranges::count(columns, name) == 0)
        static_cast<void>(type_in(analysis_.outputs, "as", name, "output"));
    }

    std::vector<Field> names = analysis_.inputs;
    names.insert(names.end(), parameters.begin(), parameters.end());
    if (analysis_.state.size() == 1) names.push_back({"acc", analysis_.state.front().type});
    for (const auto& [name, given] : entry_.types) {
      const Type type = type_in(names, "type", name, "input or parameter");
      const bool half = given == Type::Float16 || given == Type::BFloat16;
      if (type == (half ? Type::Float32 : given)) continue;
      refuse("type", name,
             fmt::format("the source declares '{}' as {}; only an expression can be given types",
                         name, to_string(type)));
    }
  }

 private:
  void check_list(const std::vector<Field>& parameters, const std::string& name,
                  const engine::Shape& shape) const {
    const std::vector<ArrayField> arrays = arrays_among(parameters);
    const auto array = std::ranges::find(arrays, name, &ArrayField::name);
    if (array == arrays.end() || array->is_complex) {
      static_cast<void>(type_in(parameters, "set", name, "array parameter"));
      refuse("set", name, fmt::format("parameter '{}' takes a number, not a list", name));
    }
    if (array->shape == shape) return;
    refuse("set", name,
           fmt::format("parameter '{}' has the shape {}, but its list has {}", name,
                       engine::to_string(array->shape), engine::to_string(shape)));
  }

  [[nodiscard]] Type type_in(const std::vector<Field>& fields, std::string_view option,
                             const std::string& name, std::string_view kind) const {
    std::vector<std::string> known;
    for (const Field& field : fields) {
      if (field.name == name) return field.type;
      known.push_back(field.name);
    }
    refuse(option, name,
           fmt::format("the operator has no {} '{}'; {}", kind, name,
                       config::alternatives(name, known)));
  }

  [[noreturn]] void refuse(std::string_view option, std::string_view name,
                           std::string message) const {
    Diagnostic error = entry_.locate({.code = "config", .message = std::move(message)});
    if (entry_.origin) {
      const Node* written = child(child(&entry_.origin->table, option), name);
      if (written != nullptr) error.line = entry_.origin->document->place(written->begin).line;
    }
    throw Error(Error::Kind::Argument, {error});
  }

  const ConfigEntry& entry_;
  const Analysis& analysis_;
};

Scan compile_source(const ConfigEntry& entry, const Engine& engine) {
  Options options = entry.options;
  std::erase_if(options.types, [&](const Field& hint) { return entry.types.contains(hint.name); });
  for (const auto& [name, type] : entry.types) options.types.push_back({name, type});
  for (const Setting& parameter : entry.parameters) options.parameters.push_back(parameter.name);
  // The start may be named as the table names it.
  for (const auto& [input, column] : entry.bindings) {
    const std::string& start = entry.options.start_column;
    if (!start.empty() && column == start && !entry.bindings.contains(start))
      options.start_column = input;
  }
  try {
    return engine.compile(entry.source, options);
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& diagnostic : diagnostics) diagnostic = entry.locate(diagnostic);
    throw Error(error.kind(), diagnostics);
  }
}

}  // namespace

std::vector<std::string> Segmentation::order_columns() const {
  std::vector<std::string> columns = then_by;
  if (order_by) columns.insert(columns.begin(), *order_by);
  return columns;
}

void Segmentation::set_order(const std::vector<std::string>& columns) {
  order_by = columns.empty() ? std::nullopt : std::optional(columns.front());
  then_by.assign(columns.begin() + (order_by ? 1 : 0), columns.end());
}

Scan ConfigEntry::compile(const Engine& engine) const {
  return engine::guarded([&] {
    Scan scan = compile_source(*this, engine);
    Checker(*this, scan.analysis()).check();
    return scan;
  });
}

std::string ConfigEntry::column_for(const std::string& input) const {
  const auto found = bindings.find(input);
  return found == bindings.end() ? input : found->second;
}

std::optional<Window> ConfigEntry::window_over(std::optional<Column> values,
                                               std::string_view unit) const {
  if (!window) return std::nullopt;
  Window result{.on = values, .min_rows = min_rows.value_or(1)};
  if (const auto* number = std::get_if<Scalar>(&*window)) {
    if (!unit.empty()) {
      engine::refuse("window",
                     "column '{0}' holds times, so the window needs a unit, as in {1}s or {1}D",
                     on.value_or(""), to_string(*number));
    }
    result.width = *number;
  } else {
    const auto& duration = std::get<std::string>(*window);
    if (unit.empty()) {
      engine::refuse(
          "window", "a window of {} needs times to be measured on{}", duration,
          on ? fmt::format(", but column '{}' holds numbers; give the width as a number", *on)
             : "");
    }
    result.width = ticks_in(duration, unit);
  }
  return result;
}

std::vector<std::string> ConfigEntry::names_for(const std::vector<Field>& fields) const {
  std::vector<std::string> names;
  for (const Field& field : fields) {
    const bool scalar = fields.size() == 1 && field.name == "out";
    names.push_back(name.empty() ? field.name : scalar ? name : name + '_' + field.name);
  }
  return names;
}

Diagnostic ConfigEntry::locate(Diagnostic diagnostic) const {
  if (!origin) return diagnostic;
  const config::Document& document = *origin->document;
  Diagnostic place = document.place(origin->table.begin);
  if (!diagnostic.file.empty() && diagnostic.file != document.file) {
    diagnostic.message =
        fmt::format("entry '{}' at {}:{}: {}", name, place.file, place.line, diagnostic.message);
    return diagnostic;
  }
  const Node* written = child(&origin->table, "source");
  if (written != nullptr && diagnostic.line > 0) {
    place = place_within(document, *written, diagnostic.line, diagnostic.column);
  }
  diagnostic.message = fmt::format("entry '{}': {}", name, diagnostic.message);
  diagnostic.file = place.file;
  diagnostic.line = place.line;
  diagnostic.column = place.column;
  return diagnostic;
}

}  // namespace scanjit
