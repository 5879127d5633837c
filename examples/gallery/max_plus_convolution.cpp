// Max-plus convolution, or grey-scale dilation: the largest x[t - lag] - penalty[lag]. The state is
// the last few inputs, which are reads of earlier rows and need no monoid at all.
//
// | x   | 9 | 2 | 3 | 1 | 6 |
// | out | 9 | 8 | 5 | 2 | 6 |

#include <algorithm>
#include <cmath>

constexpr float kPenalty[] = {0, 1, 4};

struct Window {
  float x[3] = {-INFINITY, -INFINITY, -INFINITY};  // Newest first.
};

Window step(Window window, float x) { return {{x, window.x[0], window.x[1]}}; }

float emit(Window window) {
  float best = -INFINITY;
  for (int lag = 0; lag < 3; ++lag) best = std::max(best, window.x[lag] - kPenalty[lag]);
  return best;
}
