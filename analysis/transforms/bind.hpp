// A plan fitted to one signature. Initial states, parameters per segment, final states and keys all
// become ordinary columns here, so the kernels need no case for any of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/facts/stores.hpp"
#include "analysis/plan/plan.hpp"
#include "analysis/transforms/adjoint_map.hpp"
#include "analysis/transforms/signature.hpp"

namespace scanjit::analysis {

struct BoundColumn {
  std::string name{};
  Slot slot{};
  int position = 0;  ///< Among the signature's columns.
  int lag = 0;       ///< An input's value is the column's so many rows earlier.
};

/// What a backward pass carries from a row to the one before it. "The row" below is the Column and
/// Edge variables, and the State before it.
struct Adjoint {
  enum class Edge : std::uint8_t { Head, Last };

  std::vector<int> variables{};  ///< Those of the state whose gradients are needed.
  ir::Tuple step{};              ///< Adjoint, the row -> their gradients before the row.
  std::optional<AdjointMap> map{};
  /// The variables that have to be recomputed. A plain sum has none, and a total is never one.
  std::vector<int> recalled{};
};

/// Column variable `i` is `inputs[i]`, and Parameter variable `i` is the signature's scalar `i`.
struct Bound {
  Plan plan{};
  Signature signature{};
  std::vector<BoundColumn> inputs{};
  std::vector<BoundColumn> outputs{};

  ir::Tuple given{};    ///< Column -> the state that a segment is given.
  ir::Tuple initial{};  ///< Column -> the state before a segment's first row.
  ir::Tuple start{};    ///< Column -> the state after it.
  ir::Tuple emit{};     ///< State (as shown), After, Column -> `outputs`.
  ir::Tuple empty{};    ///< Column -> the outputs of a segment with no rows.

  /// State (before the row), Column -> the columns after `inputs`, which a kernel computes once.
  ir::Tuple derived{};

  /// `step` and `emit` for a loop that keeps its arrays in memory.
  InPlaceStep in_place{};
  ir::Tuple emit_in_place{};

  /// In a backward pass the outputs are gradients, and `emit` reads what the adjoint's step does.
  std::optional<Adjoint> adjoint{};
  std::vector<BoundColumn> snapshots{};

  /// All that the loop computes on a row: from whole states, or with its arrays in memory.
  [[nodiscard]] ir::Tuple row() const;
  [[nodiscard]] ir::Tuple row_in_place() const;
};

/// Adds nodes to the operator's graph.
Bound bind(Plan plan, Signature signature);

}  // namespace scanjit::analysis
