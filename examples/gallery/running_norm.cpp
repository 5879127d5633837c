// The Euclidean length of the rows so far. Analysis has no rule for hypot, so the author vouches
// for it. The claim is tested when the operator is compiled, and checked on every run.
//
// | x   | 6 |  8 | -24 |
// | out | 6 | 10 |  26 |

#include <cmath>

constexpr bool associative = true;

double init() { return 0; }

double step(double length, double x) { return std::hypot(length, x); }
