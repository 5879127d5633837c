// Two-state hidden Markov filter: the chance of the volatile regime, and the log likelihood.
// outputs: p_wild loglik
// column ret: normal(0, 1) * np.where((row // 60) % 3 == 0, 3, 1)
#include <cmath>
double stay_calm = 0.95, stay_wild = 0.90;
double sd_calm = 1.0, sd_wild = 3.0;

struct Filt { double p_wild, loglik; };

double dnorm(double x, double sd) { return 0.3989422804014327 / sd * std::exp(-0.5 * x * x / (sd * sd)); }

Filt init() { return {0.5, 0.0}; }

Filt step(Filt f, double ret) {
    double prior = f.p_wild * stay_wild + (1 - f.p_wild) * (1 - stay_calm);
    double a = prior * dnorm(ret, sd_wild);
    double b = (1 - prior) * dnorm(ret, sd_calm);
    f.p_wild = a / (a + b);
    f.loglik += std::log(a + b);
    return f;
}
