// What a stream runs, and what it therefore has to remember of each key.
#pragma once

#include <string>
#include <vector>

#include "engine/files/saved_state.hpp"
#include "scanjit/config.hpp"
#include "scanjit/stream.hpp"

namespace scanjit::stream {

struct Plan {
  Plan(Scan compiled, StreamOptions given);
  Plan(const Engine& engine, const ConfigEntry& entry);

  [[nodiscard]] const Analysis& analysis() const { return scan.analysis(); }
  [[nodiscard]] bool has_on() const { return options.window && options.window->on; }
  /// Whether the variables are the outputs that a window's missing rows repeat.
  [[nodiscard]] bool holds_outputs() const { return options.window && variables.size() > 1; }
  /// `variables` and then `past`, as a saved state with these keys has them.
  [[nodiscard]] std::vector<files::StateField> saved_fields(const files::Names& keys) const;

  Scan scan;
  StreamOptions options;
  std::vector<Array> parameter_memory;
  std::vector<Field> variables;  ///< The last is `started`.
  std::vector<Field> past;       ///< The inputs whose last rows are kept, and then any `on`.
  bool needs_order = false;
};

}  // namespace scanjit::stream
