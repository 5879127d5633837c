// A running minimum over the rows that a mask lets through.
//
// | loss    |   2 | 7 | 1 | 4 | 6 |
// | dropped |   1 | 0 | 1 | 0 | 0 |
// | out     | inf | 7 | 7 | 4 | 4 |

#include <algorithm>
#include <cmath>

float init() { return INFINITY; }

float step(float best, float loss, bool dropped) {
  if (dropped) return best;
  return std::min(best, loss);
}
