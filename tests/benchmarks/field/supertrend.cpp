// SuperTrend: ratcheting bands around an average true range, and the side that price is on.
// outputs: line dir
// column close: prices(100, 0.002)
// column high: close * (1 + uniform(0, 0.003))
// column low: close * (1 - uniform(0, 0.003))

#include <algorithm>
#include <cmath>

int atr_len = 7;
double mult = 2.0;

struct Trend {
  double atr = 0, upper = 0, lower = 0, last_close = 0;
  int dir = 1;
  int n = 0;
};

struct Out {
  double line;
  int dir;
};

Trend step(Trend s, double high, double low, double close) {
  double range = high - low;
  if (s.n) range = std::max(high, s.last_close) - std::min(low, s.last_close);
  int fresh = s.n == 0;
  if (s.n < atr_len) s.n++;
  s.atr += (range - s.atr) / s.n;

  double mid = (high + low) / 2;
  double up = mid + mult * s.atr, dn = mid - mult * s.atr;
  if (fresh || up < s.upper || s.last_close > s.upper) s.upper = up;
  if (fresh || dn > s.lower || s.last_close < s.lower) s.lower = dn;

  if (s.dir == 1 && close < s.lower) s.dir = -1;
  else if (s.dir == -1 && close > s.upper) s.dir = 1;
  s.last_close = close;
  return s;
}

Out emit(Trend s) { return {s.dir > 0 ? s.lower : s.upper, s.dir}; }
