// An expression as a sum of multiples of atoms, in exact arithmetic, so that two spellings of one
// quantity compare equal.
#pragma once

#include <map>
#include <optional>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

struct Terms {
  struct ById {
    bool operator()(ir::Expr a, ir::Expr b) const { return a->id < b->id; }
  };

  std::map<ir::Expr, long double, ById> multiples{};  ///< None is zero.
  long double constant = 0;

  /// Sees through sums, constant factors, and casts among integers or among floats.
  static Terms of(ir::Expr node);

  /// These terms plus `factor` times `other`.
  [[nodiscard]] Terms plus(const Terms& other, long double factor = 1) const;
  /// The factor by which these multiples are those of `other`, if there is one.
  [[nodiscard]] std::optional<long double> ratio_to(const Terms& other) const;

  bool operator==(const Terms&) const = default;
};

inline Terms difference(ir::Expr a, ir::Expr b) { return Terms::of(a).plus(Terms::of(b), -1); }

}  // namespace scanjit::analysis
