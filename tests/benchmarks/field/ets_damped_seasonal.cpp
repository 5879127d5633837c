// Additive Holt-Winters with a damped trend and twelve seasons, and its squared error.
// outputs: fitted sse
// column y: 200 + 20 * np.sin(row * np.pi / 6) + normal(0, 3)

constexpr int M = 12;
double alpha = 0.3, beta = 0.1, gamma_s = 0.2, phi = 0.95;

struct Ets {
  double level, trend;
  double season[M];
  double fitted, sse;
  int t;
};

struct Out {
  double fitted, sse;
};

void step(Ets& s, double y) {
  if (s.t == 0) s.level = y;
  const int k = s.t % M;
  double base = s.level + phi * s.trend;
  s.fitted = base + s.season[k];
  s.sse += (y - s.fitted) * (y - s.fitted);

  double level = alpha * (y - s.season[k]) + (1 - alpha) * base;
  s.trend = beta * (level - s.level) + (1 - beta) * phi * s.trend;
  s.season[k] = gamma_s * (y - level) + (1 - gamma_s) * s.season[k];
  s.level = level;
  ++s.t;
}

Out emit(const Ets& s) { return {s.fitted, s.sse}; }
