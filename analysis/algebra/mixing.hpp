// Which variables of a linear step feed each other, on ordinary rows and with default parameters.
#pragma once

#include <cstddef>

#include "analysis/algebra/matrix.hpp"

namespace scanjit::analysis {

class Mixing {
 public:
  /// `row` is in doubles, and starts with a row and a column for each variable.
  Mixing(const Component& component, const Matrix& row);

  /// Whether each of the two feeds the other, over some rows. A variable mixes with itself.
  [[nodiscard]] bool mix(std::size_t i, std::size_t j) const {
    return i == j || (feeds_[i][j] && feeds_[j][i]);
  }
  /// Whether all do, so that the others swamp a variable that has underflowed.
  [[nodiscard]] bool is_complete() const;
  /// Whether they also only ever add up, as probabilities do. Errors in the direction then die out.
  [[nodiscard]] bool forgets() const { return is_complete() && positive_; }

 private:
  Support feeds_;
  bool positive_ = true;
};

}  // namespace scanjit::analysis
