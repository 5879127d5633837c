// AdamW on a recorded gradient stream.
// outputs: w m v
// column grad: normal(0.05, 1)
#include <cmath>
double lr = 0.01, b1 = 0.9, b2 = 0.999, eps = 1e-8, decay = 0.1;

struct Slot { float w = 1.0f, m = 0.0f, v = 0.0f; int t = 0; };

Slot step(Slot p, float grad) {
  p.t += 1;
  p.m = b1 * p.m + (1 - b1) * grad;
  p.v = b2 * p.v + (1 - b2) * grad * grad;
  auto m_hat = p.m / (1 - std::pow(b1, p.t));
  auto v_hat = p.v / (1 - std::pow(b2, p.t));
  p.w -= lr * (m_hat / (std::sqrt(v_hat) + eps) + decay * p.w);
  return p;
}
