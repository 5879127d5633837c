// Slow stochastic 14/3/3, which keeps the window's extremes and searches again only when one expires.
// outputs: k d
// column close: prices(100, 0.002)
// column high: close * (1 + uniform(0, 0.003))
// column low: close * (1 - uniform(0, 0.003))

#define KLEN 14

struct Stoch {
  double hi[KLEN], lo[KLEN];
  double top, bottom;
  long top_at, bottom_at;
  long t;
  double raw[3], slow[3];
  double k, d;
};

void step(Stoch& s, double high, double low, double close) {
  s.hi[s.t % KLEN] = high;
  s.lo[s.t % KLEN] = low;

  if (s.t == 0 || high >= s.top) {
    s.top = high;
    s.top_at = s.t;
  } else if (s.t - s.top_at >= KLEN) {
    s.top = high;
    s.top_at = s.t;
    for (int back = 1; back < KLEN; back++) {
      double v = s.hi[(s.t - back) % KLEN];
      if (v > s.top) s.top = v, s.top_at = s.t - back;
    }
  }
  if (s.t == 0 || low <= s.bottom) {
    s.bottom = low;
    s.bottom_at = s.t;
  } else if (s.t - s.bottom_at >= KLEN) {
    s.bottom = low;
    s.bottom_at = s.t;
    for (int back = 1; back < KLEN; back++) {
      double v = s.lo[(s.t - back) % KLEN];
      if (v < s.bottom) s.bottom = v, s.bottom_at = s.t - back;
    }
  }

  double span = s.top - s.bottom;
  int have = s.t < 2 ? s.t + 1 : 3;
  s.raw[s.t % 3] = span > 0 ? 100 * (close - s.bottom) / span : 0;
  s.k = (s.raw[0] + s.raw[1] + s.raw[2]) / have;
  s.slow[s.t % 3] = s.k;
  s.d = (s.slow[0] + s.slow[1] + s.slow[2]) / have;
  s.t++;
}

struct Out {
  double k, d;
};

Out emit(const Stoch& s) { return {s.k, s.d}; }
