// From a plan to the text of a module, and the facts that launching it takes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "engine/codegen/layout.hpp"
#include "runtime/unit.hpp"

namespace scanjit::engine {

struct Generated {
  runtime::Unit unit;
  Variant variant;
  TileShape tile;
  int shared_bytes;  ///< A GPU block's staged rows.
  int slot_words;    ///< Over all levels.
  bool checked;      ///< Whether seams can fail, so that the module has a repair kernel.
  bool rereads;      ///< Whether an input row can be read after its output is written.
  ir::Interpreter uniform_values;

  /// The kernels' `Uniforms` argument.
  [[nodiscard]] std::vector<std::uint64_t> uniforms(std::span<const ir::Value> parameters) const;
};

/// Adds nodes to the operator's graph, which the result refers to.
Generated generate(const analysis::Plan& plan, const Variant& variant, const TileShape& tile);

}  // namespace scanjit::engine
