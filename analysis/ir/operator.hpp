// An operator after lowering: flat lists of scalars, and its functions as IR.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ir/diagnostic.hpp"
#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// One named scalar. Names are unique within their list; nested ones join with `_`.
struct Field {
  std::string name{};
  ir::Type type = ir::Type::Bool;
};

struct Parameter {
  std::string name{};
  ir::Type type = ir::Type::Bool;
  std::optional<ir::Value> default_value{};
};

/// The author's own maps for the whole state, with the roles that a `Monoid` gives them. It is a
/// claim: planning tests it.
struct Declared {
  bool is_step = false;  ///< `step` is said to be associative, so a map is a state.
  std::vector<Field> fields{};
  ir::Tuple encode{};
  ir::Tuple compose{};
  ir::Tuple decode{};
  ir::Span span{};
};

/// A column as it was some rows earlier. Before a segment has had that many, it may be anything.
struct Lag {
  int column = 0;
  int rows = 0;

  bool operator==(const Lag&) const = default;
};

inline constexpr std::size_t kMaxOperations = 100'000;
/// In the output, and in the state beside the elements of its arrays.
inline constexpr std::size_t kMaxScalars = ir::StateSet().size();
inline constexpr std::size_t kMaxElements = 65'536;

/// Variable `i` of the roles State, Column and Parameter is entry `i` of `state`, `columns` and
/// `parameters`. Any function may read parameters. Each segment runs:
///
///     s = init;
///     for (row : segment) { s = is_first && first ? first(row) : step(s, row); emit(s, row); }
struct Operator {
  std::shared_ptr<ir::Graph> graph{};
  std::shared_ptr<const Source> source{};

  std::vector<Field> state{};
  std::vector<Field> columns{};
  std::vector<Field> outputs{};
  std::vector<Parameter> parameters{};

  ir::Tuple init{};                  ///< A state.
  std::optional<ir::Tuple> first{};  ///< Column -> a state.
  ir::Tuple step{};                  ///< State, Column -> a state.
  ir::Tuple emit{};                  ///< State (after the row), Column -> the outputs.

  ir::Expr keep{};  ///< Like `emit`, to a Bool: whether the row is written. Null if all are.

  std::optional<Declared> declared{};

  /// What `step` calls a state of one number, whose public name is `out`. Empty for other states.
  std::string state_argument{};
  std::string start{};  ///< How segments start, as a phrase for `explain`: "from init()".
  std::vector<Diagnostic> warnings{};
  std::vector<Lag> lags{};  ///< What the last of `columns` are. A run gives only the others.

  /// If so it is not analysed, and runs only as the loop.
  [[nodiscard]] bool is_large() const { return state.size() > kMaxScalars; }
};

/// Column -> the state after a segment's first row.
ir::Tuple state_at_head(const Operator& op);

}  // namespace scanjit::analysis
