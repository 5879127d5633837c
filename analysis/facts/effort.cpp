// Prices that lie between a GPU's and a vector unit's.
#include "analysis/facts/effort.hpp"

#include "analysis/facts/work.hpp"

namespace scanjit::analysis {

double effort_of(const ir::Tuple& roots) {
  constexpr Prices kPrices{{
      {1, 2},    // Logic
      {1, 2},    // Select
      {1, 4},    // Multiply
      {4, 14},   // DivideConstant
      {10, 28},  // DivideParameter
      {25, 75},  // DivideInteger
      {1, 2},    // Arithmetic
      {2, 4},    // Convert
      {8, 16},   // DivideUniform
      {12, 40},  // Divide
      {20, 70},  // Call
      {6, 6},    // Lookup
      {8, 16},   // Element
  }};
  return Work(roots).at(kPrices);
}

}  // namespace scanjit::analysis
