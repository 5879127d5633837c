// Fund balance rounded to a whole cent after each period.
// outputs: out
// column ret: ints(-9, 8) / 256
// column deposit: ints(0, 300)
#include <cmath>
double step(double cents, double ret, int deposit) {
    return std::round(cents * (1 + ret)) + deposit;
}
