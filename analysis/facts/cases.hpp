// Turns expressions that can only come to a few values into a tree of decisions.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "analysis/ir/interpreter.hpp"

namespace scanjit::analysis {

/// Every outcome that can happen is a leaf. So are some that cannot, since two tests of one value
/// are taken for independent.
class CaseSplitter {
 public:
  using Leaf = std::function<ir::Expr(const ir::Values&)>;

  /// `budget` is the number of nodes that all calls together may visit.
  CaseSplitter(Leaf leaf, std::size_t budget) : leaf_(std::move(leaf)), budget_(budget) {}

  /// An expression for `leaf(the values of roots)`. Null if those values are not few, or if `leaf`
  /// gives null, or if the budget runs out.
  ir::Expr split(const ir::Tuple& roots);

 private:
  ir::Expr decide(const ir::Tuple& roots);

  Leaf leaf_;
  std::size_t budget_;
  std::map<std::vector<int>, ir::Expr> done_;
};

}  // namespace scanjit::analysis
