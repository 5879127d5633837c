// Closes a pattern under composition, by squaring it until it stops changing.
#include "analysis/algebra/pattern.hpp"

#include <algorithm>

namespace scanjit::analysis {
namespace {

Entry add(Entry a, Entry b) { return a == Entry::Zero ? b : b == Entry::Zero ? a : Entry::Varies; }

Entry multiply(Entry a, Entry b) {
  return a == Entry::Zero || b == Entry::Zero ? Entry::Zero : std::max(a, b);
}

// Whether any entry had to be given up.
bool widen_to_square(Pattern& pattern) {
  const std::size_t size = pattern.size();
  const Pattern before = pattern;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= size; ++j) {
      Entry square = j == size ? before[i][j] : Entry::Zero;
      for (std::size_t k = 0; k < size; ++k) {
        square = add(square, multiply(before[i][k], before[k][j]));
      }
      if (square != before[i][j]) pattern[i][j] = Entry::Varies;
    }
  }
  return pattern != before;
}

}  // namespace

Pattern closed_pattern(const Matrix& row, const Semiring& semiring, bool holds_state) {
  Pattern pattern;
  for (const LinearForm& form : row) {
    std::vector<Entry>& entries = pattern.emplace_back();
    for (const Element& element : form) {
      entries.push_back(element.empty()             ? Entry::Zero
                        : element == semiring.one() ? Entry::One
                                                    : Entry::Varies);
    }
    if (holds_state) entries.back() = Entry::Varies;
  }
  while (widen_to_square(pattern)) {
  }
  return pattern;
}

}  // namespace scanjit::analysis
