// Rolling mean and sample deviation over 30 rows that skips NaN and needs three observations.
// outputs: mean sd
// column ret: sometimes(0.05, nan, normal(0, 0.01))

#include <cmath>

const int window = 30;
int min_periods = 3;

struct Roll {
  double buf[window];
  double sum, sumsq;
  long i;
  int nobs;
};

struct Out {
  double mean, sd;
};

void step(Roll& s, double ret) {
  int slot = s.i % window;
  if (s.i >= window) {
    double old = s.buf[slot];
    if (!std::isnan(old)) {
      s.nobs -= 1;
      s.sum -= old;
      s.sumsq -= old * old;
    }
  }
  if (!std::isnan(ret)) {
    s.nobs += 1;
    s.sum += ret;
    s.sumsq += ret * ret;
  }
  s.buf[slot] = ret;
  s.i += 1;
}

Out emit(const Roll& s) {
  if (s.nobs < min_periods) return {NAN, NAN};
  double mean = s.sum / s.nobs;
  return {mean, std::sqrt(std::fabs(s.sumsq - s.sum * mean) / (s.nobs - 1))};
}
