// Conditional residuals of an ARMA(3, 2) model, and their variance; the first three are zero.
// outputs: resid sigma2
// column y: normal(1.5, 1)

const int P = 3, Q = 2;
double ar[P] = {0.6, -0.2, 0.1};
double ma[Q] = {0.4, 0.25};
double intercept = 1.5;

struct Arma {
  double ylag[P];
  double elag[Q];
  double ssq;
  long n;
};

struct Out {
  double resid, sigma2;
};

Arma step(Arma s, double y) {
  double z = y - intercept;
  double e = 0.0;
  if (s.n >= P) {
    double pred = 0.0;
    for (int j = 0; j < P; j++) pred += ar[j] * s.ylag[j];
    for (int j = 0; j < Q; j++) pred += ma[j] * s.elag[j];
    e = z - pred;
    s.ssq += e * e;
  }
  for (int j = P - 1; j > 0; j--) s.ylag[j] = s.ylag[j - 1];
  for (int j = Q - 1; j > 0; j--) s.elag[j] = s.elag[j - 1];
  s.ylag[0] = z;
  s.elag[0] = e;
  s.n++;
  return s;
}

Out emit(Arma s) { return {s.elag[0], s.n > P ? s.ssq / (s.n - P) : 0.0}; }
