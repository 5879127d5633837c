// Values other than zero that a step keeps on every row, such as 1 in `s + x * (1 - s)`.
#pragma once

#include <vector>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

struct Absorbing {
  ir::Expr value{};        ///< Reads only parameters.
  bool magnified = false;  ///< An output or another stage has a pole or a jump there.
};

/// Those of a rounded stage of one variable.
std::vector<Absorbing> absorbing_points(const Operator& op, const Stage& stage);

}  // namespace scanjit::analysis
