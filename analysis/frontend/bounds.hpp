// Conditions that the ranges of their integers decide, so that `i < min(n, 8)` ends a loop.
#pragma once

#include <unordered_map>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis::frontend {

/// Follows types, choices, masks, remainders and sums. What it finds holds for any data. It is
/// apart from the families' ranges because it decides which loops are in the language.
class Bounds {
 public:
  /// A constant if the condition can have only one value, and otherwise the condition.
  ir::Expr decide(ir::Expr condition);

 private:
  __extension__ using Wide = __int128;
  struct Range {
    Wide low = 0;
    Wide high = 0;
  };

  static Range whole(ir::Type type);
  Range range_of(ir::Expr node, int depth);
  Range derive(ir::Expr node, int depth);
  Range of_choice(ir::Expr select, bool taken, int depth);

  std::unordered_map<ir::Expr, Range> known_;
};

}  // namespace scanjit::analysis::frontend
