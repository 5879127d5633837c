// Kadane's algorithm for the largest sum of consecutive rows. `ending_here` is affine over the
// max-plus semiring, and `best` is a running maximum of it, one level later.
//
// | x   | 3 | -5 | 4 | -1 | 2 | -9 |
// | out | 3 |  3 | 4 |  4 | 5 |  5 |

#include <algorithm>

struct Sums {
  int ending_here;
  int best;
};

Sums step(Sums sums, int x) {
  sums.ending_here = std::max(sums.ending_here + x, 0);
  sums.best = std::max(sums.best, sums.ending_here);
  return sums;
}

int emit(Sums sums) { return sums.best; }
