// What a monoid has to compute as a chunk is summarised, once all that is constant is left out.
#pragma once

#include <set>

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

/// Each field of the map for any `rows` rows, or null if it depends on what the rows hold.
ir::Tuple uniform_fields(const Monoid& monoid, int rows);

/// What extending a map takes from one row to the next.
struct Extension {
  std::set<int> fields{};     ///< Those that depend on the rows, and the others that they read.
  std::set<int> variables{};  ///< Of the state, whose steps have to run beside it.
  ir::Tuple roots{};          ///< The new values of both.
};

/// `step` is the operator's.
Extension extension_of(const Monoid& monoid, const ir::Tuple& step);

}  // namespace scanjit::analysis
