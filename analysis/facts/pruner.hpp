// Drops the branches that a known condition rules out. They are what `else if` leaves behind in
// `if (up && s < 3) ++s; else if (!up && s > 0) --s;`.
#pragma once

#include <optional>

#include "analysis/facts/range.hpp"

namespace scanjit::analysis {

class Pruner {
 public:
  /// An expression with the bits of `node` on the rows where `condition` has the value `holds`.
  ir::Expr under(ir::Expr condition, bool holds, ir::Expr node, int depth = 4);

 private:
  std::optional<bool> implied(ir::Expr known, bool holds, ir::Expr test, int depth);

  Ranges ranges_;
};

}  // namespace scanjit::analysis
