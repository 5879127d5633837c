// A look-ahead peak limiter: instant attack on the window's peak, exponential recovery.
// outputs: y gain
// column x: normal(0, 0.3)

#include <algorithm>
#include <cmath>

static const int kLook = 16;  // a power of two
float ceiling = 0.8f;
float recover = 0.01f;

struct Limiter {
  float delay[kLook] = {};
  unsigned wr = 0;
  float gain = 1.0f;
};

struct Out {
  float y, gain;
};

void step(Limiter& l, float x) {
  l.delay[l.wr] = x;
  l.wr = (l.wr + 1) & (kLook - 1);

  float peak = 0.0f;
  for (int i = 0; i < kLook; ++i) peak = std::max(peak, std::fabs(l.delay[i]));
  float allowed = peak > ceiling ? ceiling / peak : 1.0f;

  l.gain += (1.0f - l.gain) * recover;
  if (l.gain > allowed) l.gain = allowed;
}

Out emit(const Limiter& l) { return {l.delay[l.wr] * l.gain, l.gain}; }
