// Values that no row decides, such as a ring's cursor, as functions of the row's number.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

/// All that a timetable says holds in segments of up to this many rows.
inline constexpr std::int64_t kMaxTimedRows = 1 << 30;

/// A value after each number of a segment's rows, from 0. After its `tail` it repeats, and each
/// period adds `gain` to it.
struct Series {
  ir::Values values{};  ///< The tail, and then one period.
  std::int64_t tail = 0;
  std::int64_t gain = 0;

  [[nodiscard]] std::int64_t length() const { return std::ssize(values); }
  [[nodiscard]] std::int64_t period() const { return length() - tail; }
  [[nodiscard]] ir::Value at(std::int64_t rows) const;
};

/// For segments that begin with the operator's own start.
class Timetable {
 public:
  /// `op` must outlive it.
  explicit Timetable(const Operator& op) : op_(&op), start_(state_at_head(op)) {}

  /// Null if `node` reads a column or a parameter, is no integer or Bool, or does not soon repeat.
  const Series* of(ir::Expr node);

 private:
  std::optional<Series> of_variable(ir::Expr variable);
  std::optional<Series> of_operation(ir::Expr node);

  const Operator* op_;
  ir::Tuple start_;
  std::unordered_map<ir::Expr, std::optional<Series>> known_;
};

}  // namespace scanjit::analysis
