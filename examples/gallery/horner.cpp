// Horner's rule. The last row of a segment has the polynomial's value: here 2x^3 - x^2 + 5 at x
// = 3.
//
// | coefficient | 2 | -1 |  0 |  5 |
// | out         | 2 |  5 | 15 | 50 |

long x = 3;

long step(long value, int coefficient) { return value * x + coefficient; }
