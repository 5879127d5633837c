// The forward pass of a three-state HMM over DNA, rescaled at each base, with the log-likelihood.
// outputs: p_gc loglik
// column symbol: ints(0, 3)

#include <cmath>

#define NS 3
const double START[NS] = {0.6, 0.2, 0.2};
const double TRANS[NS][NS] = {{0.95, 0.03, 0.02}, {0.05, 0.90, 0.05}, {0.04, 0.06, 0.90}};
const double EMIT[NS][4] = {{0.25, 0.25, 0.25, 0.25}, {0.15, 0.35, 0.35, 0.15}, {0.35, 0.15, 0.15, 0.35}};

struct Forward {
  double alpha[NS];
  double loglik;
  int t;
};

struct Out {
  double p_gc, loglik;
};

void step(Forward& f, int symbol) {
  double next[NS], total = 0.0;
  for (int j = 0; j < NS; j++) {
    double reach = 0.0;
    if (f.t == 0) reach = START[j];
    else
      for (int i = 0; i < NS; i++) reach += f.alpha[i] * TRANS[i][j];
    next[j] = reach * EMIT[j][symbol];
    total += next[j];
  }
  double scale = 1.0 / total;
  for (int j = 0; j < NS; j++) f.alpha[j] = next[j] * scale;
  f.loglik -= log(scale);
  f.t++;
}

Out emit(const Forward& f) { return {f.alpha[1], f.loglik}; }
