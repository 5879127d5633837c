// Expanding covariance over the rows where both values are present.
// outputs: out
// column x: sometimes(0.03, nan, normal(1, 2))
// column y: sometimes(0.03, nan, 0.5 * np.nan_to_num(x) + normal(0, 1))
#include <cmath>
struct Cov { double n, mx, my, cxy; };

Cov step(Cov c, float x, float y) {
  if (x != x || y != y) return c;
  c.n += 1.0;
  const double dx = x - c.mx;
  c.mx = c.mx + dx / c.n;
  c.my = (c.my * (c.n - 1.0) + y) / c.n;
  c.cxy += dx * (y - c.my);
  return c;
}

double emit(Cov c) { return c.n > 1 ? c.cxy / (c.n - 1) : NAN; }
