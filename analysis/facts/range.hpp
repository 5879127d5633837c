// Bounds on the values of expressions, from types, constants and the conditions of selects.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/facts/interval.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

class Ranges {
 public:
  /// Bounds that hold from any state.
  Ranges() = default;
  /// Bounds that hold while State variable `i` is within `state[i]`.
  explicit Ranges(std::vector<Interval> state) : state_(std::move(state)) {}
  /// Bounds that hold on every row, by induction from the operator's start. A run may bring its own
  /// initial state, so a monoid that counts on these is not Exact.
  static Ranges from_start(const Operator& op);

  Interval of(ir::Expr node);
  /// The same, on the rows where `condition` has the value `holds`.
  Interval where(ir::Expr condition, bool holds, ir::Expr node);
  /// Whether the operation of an integer node can overflow its type, on some row.
  bool wraps(ir::Expr node);

 private:
  using Facts = std::vector<std::pair<ir::Expr, Interval>>;

  [[nodiscard]] Interval given(const Facts& facts, ir::Expr node, int depth) const;
  [[nodiscard]] Interval derive(const Facts& facts, ir::Expr node, int depth) const;
  void assume(Facts& facts, ir::Expr condition, bool holds, int depth) const;

  std::vector<Interval> state_;
  std::unordered_map<ir::Expr, Interval> known_;
};

}  // namespace scanjit::analysis
