// An operator after lowering: flat lists of scalars, and its functions as IR.
#pragma once

#include <memory>
#include <optional>
#include <span>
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

/// A `lag(x, n)` of the source. Two more columns stand for it, and a pass of its own fills them.
struct Shift {
  int column = 0;
  ir::Expr rows{};  ///< Parameter -> an I64, which is negative unless `n` is a whole number.
  int value = 0;    ///< The column that has the earlier value,
  int flag = 0;     ///< and the Bool that says whether the segment had such a row.
};

struct Operator;

/// What an operator has been given so that missing rows leave its state alone.
struct Gaps {
  std::shared_ptr<const Operator> written{};  ///< Its lists are prefixes of this one's.
  int present = 0;                            ///< A Bool column, which binding computes.
  std::optional<int> seen{};  ///< A Bool variable: whether the segment has had such a row.
  std::size_t own_state = 0;  ///< How many variables a run may give or take.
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
  std::vector<Shift> shifts{};
  std::optional<Gaps> gaps{};
  bool nullable = false;  ///< Whether the last output is a Bool that says if the others are null.

  /// Those that a run can name.
  [[nodiscard]] std::span<const Field> own_columns() const {
    return std::span(columns).first(gaps ? gaps->present : columns.size());
  }
  [[nodiscard]] std::span<const Field> own_state() const {
    return std::span(state).first(gaps ? gaps->own_state : state.size());
  }
  [[nodiscard]] std::span<const Field> own_outputs() const {
    return std::span(outputs).first(outputs.size() - nullable);
  }

  /// Whether a column is one that a shift or the gaps have added.
  [[nodiscard]] bool is_added(int column) const;
  /// If so it is not analysed, and runs only as the loop.
  [[nodiscard]] bool is_large() const { return state.size() > kMaxScalars; }
};

/// Column -> the state after a segment's first row.
ir::Tuple state_at_head(const Operator& op);

}  // namespace scanjit::analysis
