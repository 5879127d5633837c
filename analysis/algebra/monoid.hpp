// What a family derives from a step: a monoid of maps, or the reason why there is none.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// Back ends keep within these, and families may count on them.
inline constexpr int kMaxChunkRows = 256;    ///< Rows between two seams, and per run of `extend`.
inline constexpr int kMaxMapRows = 1 << 20;  ///< Rows that one composed map stands for.

/// How far the state that maps predict may be from the one that the step reaches.
struct Tolerance {
  /// What the maps' errors are in proportion to.
  enum class Errors : std::uint8_t {
    Step,      ///< The step's own, which later rows multiply as they do the state.
    Largest,   ///< The largest value that the step has handled, since it multiplies nothing.
    Declared,  ///< Unknown: the maps are the author's, and no more precise than the state.
  };
  Errors errors = Errors::Step;
  bool any_finite = false;  ///< Only overflow can spoil the maps, so finite states always agree.
  /// The row -> what it adds to each variable, if the family knows. The largest of these is the
  /// scale of a state that cancels to zero.
  ir::Tuple terms{};
  /// State -> the size that each variable's error is in proportion to, for a step that divides by
  /// its state and so defeats a running bound. It takes the place of `errors`.
  ir::Tuple scales{};
  bool regrows = false;  ///< With `scales`: a variable that has underflowed may matter again.
};

/// Maps that stand for runs of rows acting on one stage's variables. It needs no identity.
///
/// Variable `i` of the roles Map and Then is `fields[i]`. "The row" below is the Column variables
/// together with the State variables of earlier levels and delays, as they are before the row.
/// Any function may read parameters.
struct Monoid {
  std::string family{};   ///< `affine`
  std::string algebra{};  ///< For `explain`: "over the integers modulo 2^32".
  std::vector<Field> fields{};

  ir::Tuple encode{};   ///< The row -> a map.
  ir::Tuple extend{};   ///< Map, the row -> a map: `compose(map, encode(row))`, done cheaply.
  ir::Tuple compose{};  ///< Map, Then -> a map.
  ir::Tuple decode{};   ///< Map, the stage's State variables -> their new values.

  /// If not empty, a quicker way to the step's own bits, from any state that `init` leads to.
  ir::Tuple shortcut{};

  /// A run may bring initial states of its own. So a monoid that counts on the operator's `init` or
  /// `first`, for a range or a set of reachable states, is never Exact.
  enum class Fidelity : std::uint8_t {
    Exact,    ///< The loop's bits on any data. Needs no seam check.
    Checked,  ///< The loop's bits on ordinary data. Seams are compared bit for bit.
    Rounded,  ///< Differs from the loop by rounding. Seams are compared within a tolerance.
  };
  Fidelity fidelity = Fidelity::Checked;
  Tolerance tolerance{};  ///< For a Rounded monoid.

  /// If not 0, so many rows fix the state whatever it was, and reading them again beats a map.
  int memory = 0;

  /// Where maps that are not Exact are right with no seam check, from the operator's own start.
  enum class Domain : std::uint8_t {
    Unknown,
    Ordinary,  ///< Wherever the step's numbers are finite, and far from overflowing.
    OrdinaryOrNan,
    Any,
  };
  Domain domain = Domain::Unknown;

  [[nodiscard]] bool rounds() const { return fidelity == Fidelity::Rounded; }
};

/// Why a stage has no monoid.
struct Decline {
  std::string reason{};
  ir::Span span{};  ///< The expression that prevents one.
  /// A family knew the step for one of its kind, so this reason is better than the others'.
  bool recognised = false;
};

/// A family's answer. A Decline with no reason says that the component is not of its kind at all.
using Match = std::variant<Monoid, Decline>;

/// Appends a field to a map, and gives its index.
int add_field(Monoid& monoid, std::string name, ir::Type type);

}  // namespace scanjit::analysis
