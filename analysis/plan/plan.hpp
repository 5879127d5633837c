// How an operator runs in parallel: its state in stages, and a monoid for each.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "analysis/algebra/monoid.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// Variables that follow from the last few rows alone, so that no level has to carry them.
struct Delay {
  int rows = 0;  ///< Stepping over this many rows from any state gives their true values.
};

/// Variables that follow from the row's number alone.
struct Clock {
  ir::Tuple values{};  ///< Count -> the variables, once the segment has had a row.
};

/// Variables that `step` never reads, so that nothing has to carry them.
struct Unread {};

/// Variables that a speculative plan starts from a guess, and checks at the seams.
struct Guess {
  bool near = false;  ///< Whether floating-point ones may be a few ulps off. If not, no bit may.
};

/// A value near which the loop's rounding can hold a state still, while maps take it all the way:
/// zero, or a constant that the step keeps whatever the row.
struct RestPoint {
  ir::Expr value{};  ///< Reads only parameters.
  /// Column -> whether the row can move a state away. Null if the distance matters on any rows.
  ir::Expr lifts{};
};

/// State variables that depend on each other, and otherwise only on earlier stages.
struct Stage {
  std::vector<int> variables{};
  std::variant<Monoid, Delay, Unread, Decline, Guess, Clock> method{};
  int level = -1;  ///< From 0, if it is carried. Monoids of one level are independent.
  std::vector<RestPoint> rest_points{};  ///< Of a rounded stage, those that can change a result.

  /// Null if the stage has none.
  [[nodiscard]] const Monoid* monoid() const { return std::get_if<Monoid>(&method); }
  [[nodiscard]] bool rounds() const { return monoid() != nullptr && monoid()->rounds(); }
  [[nodiscard]] bool guesses_nearly() const {
    return std::holds_alternative<Guess>(method) && std::get<Guess>(method).near;
  }
};

/// Compares the state in which a chunk's replay ends with the one that the maps predicted.
struct SeamCheck {
  std::vector<ir::Type> magnitudes{};  ///< The Magnitude variables. Each chunk starts them at 0.
  ir::Tuple track{};  ///< Magnitude, State (before the row), Column -> the new magnitudes.
  ir::Expr agrees{};  ///< State, Predicted, Magnitude -> Bool. Null if the plan needs no check.
  /// The terms of `agrees`, one for each stage. Null where a stage needs no check.
  ir::Tuple stages{};

  /// Some disagreements matter only if a later row magnifies the state. A run in which every one is
  /// `harmless`, and no row `lifts`, is not repaired. Both are null if there are none such.
  ir::Expr harmless{};  ///< State, Predicted, Magnitude -> Bool, where the seam does not agree.
  ir::Expr lifts{};     ///< Column -> Bool.
};

/// Says which rows each output comes from, in a plan that starts afresh for every row. Such a plan
/// has one stage, for the whole state, or none if every window has to run as the loop.
struct Windowing {
  /// Column -> how many rows, or with a `position` how far back. Unless positive, it is a fault.
  ir::Expr width{};
  ir::Expr position{};  ///< Column -> an I64 or an F64 that must not decrease. Null for rows.
  ir::Expr doubt{};     ///< State -> whether the maps may have been wrong. Null if they cannot be.
  /// Whether the outputs are just those of the window's first row, or zeros if it is not full.
  bool shifts = false;
};

struct Plan {
  Operator op{};
  std::vector<Stage> stages{};  ///< In dependency order. Each variable is in exactly one.
  int levels = 0;
  int history = 0;  ///< The longest Delay.
  SeamCheck seam{};
  std::vector<Diagnostic> notes{};  ///< Such as an integer that follows rounded state.
  bool relaxed = false;             ///< Whether speculation differs from the loop by rounding.
  /// `op.step` as the source wrote it, before it was untangled. Both give the same bits.
  /// Empty if nothing was untangled.
  ir::Tuple written_step{};
  std::vector<Diagnostic> advice{};
  bool timed = false;  ///< Whether it holds only for segments of up to `kMaxTimedRows`.
  /// The plan that this was made from, if its rings suit a scalar loop better than what replaced
  /// them.
  std::shared_ptr<const Plan> with_rings{};
  std::optional<Windowing> window{};

  /// The first stage's reason for having no monoid, or null if the operator can be scanned.
  [[nodiscard]] const Decline* obstacle() const;
  [[nodiscard]] bool guesses() const;
  [[nodiscard]] bool has_clocks() const;
  /// Whether a guess can stand for the whole state.
  [[nodiscard]] bool only_guesses() const { return guesses() && levels == 1 && !has_clocks(); }
  /// Whether a scan differs from the loop by rounding.
  [[nodiscard]] bool rounds() const;
};

/// Stages the state and matches each stage with a family. Adds nodes to the operator's graph.
/// With `exclusive`, `emit` and `keep` see the state before a row, so what they read is not Unread.
Plan make_plan(Operator op, bool exclusive = false);

/// Works out the rest points, the seam check and the notes from the stages, if they can be scanned.
void add_checks(Plan& plan);

/// The plan whose one stage is the monoid that the operator declares. Throws `Refusal` if that
/// claim is false.
Plan declared_plan(Operator op);

}  // namespace scanjit::analysis
