// Arithmetic in about 106 bits, on a pair of doubles {high, low} that stands for their sum.
//
// The high word is what plain arithmetic gives, infinities and NaN included, and the low word
// gathers its rounding errors. So only `rounded` has to guard against a low word that is NaN.
#pragma once

#include <vector>

#include "analysis/ir/graph.hpp"

namespace scanjit::analysis::double_word {

ir::Tuple from(ir::Expr number);
ir::Tuple sum(const ir::Tuple& a, const ir::Tuple& b);
ir::Tuple product(const ir::Tuple& a, const ir::Tuple& b);
ir::Tuple quotient(const ir::Tuple& a, ir::Expr divisor);
ir::Tuple reciprocal(const ir::Tuple& a);
ir::Tuple root(const ir::Tuple& a);

/// The nearest double.
ir::Expr rounded(const ir::Tuple& a);
/// The same number, with the nearest double as its high word.
ir::Tuple normalised(const ir::Tuple& a);
/// The same in a third of the operations, but NaN for an infinity, and a zero may change its sign.
ir::Tuple normalised_if_finite(const ir::Tuple& a);
/// Zeros in place of numbers that are all subnormal. Multipliers that have lost only some of their
/// digits could pass the seam check.
std::vector<ir::Tuple> flushed(std::vector<ir::Tuple> numbers);

}  // namespace scanjit::analysis::double_word
