// Interval arithmetic for the IR's operations.
#pragma once

#include <span>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis {

/// The numbers from `low` to `high`, both included. A `long double` holds any 64-bit integer.
struct Interval {
  long double low = 0;
  long double high = 0;
  bool nan = false;  ///< Whether the value can also be NaN.

  static Interval of(ir::Type type);
  static Interval of(ir::Value value);

  /// These two speak of the numbers, whatever `nan` says.
  [[nodiscard]] bool within(const Interval& other) const {
    return other.low <= low && high <= other.high;
  }
  [[nodiscard]] bool empty() const { return low > high; }

  bool operator==(const Interval&) const = default;
};

Interval hull(const Interval& a, const Interval& b);
Interval intersection(const Interval& a, const Interval& b);

/// Bounds on the operation of `node`, given those of its operands. An integer's are those before
/// it wraps, and so exceed its type exactly when it may.
Interval unwrapped_result(ir::Expr node, std::span<const Interval> operands);

}  // namespace scanjit::analysis
