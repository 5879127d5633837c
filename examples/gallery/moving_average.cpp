// A simple moving average of the last four rows, or of all of them while there are fewer. The sum
// gains the newest row and loses the oldest; it is an integer, so it never drifts.
//
// | x   | 4 | 8 | 3 | 9 | 0 |    7 |
// | out | 4 | 6 | 5 | 6 | 5 | 4.75 |

#include <algorithm>

constexpr int kWidth = 4;

struct Window {
  int x[kWidth];  // Newest first.
  long sum;
  long rows;
};

void step(Window& window, int x) {
  window.sum += static_cast<long>(x) - window.x[kWidth - 1];
  for (int i = kWidth - 1; i > 0; --i) window.x[i] = window.x[i - 1];
  window.x[0] = x;
  ++window.rows;
}

double emit(const Window& window) {
  return static_cast<double>(window.sum) / std::min<long>(window.rows, kWidth);
}
