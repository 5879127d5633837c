// Expanding skewness and excess kurtosis from central moments.
// outputs: skew kurt
// column x: np.exp(normal(0, 0.6))
#include <cmath>
struct Mom { long n; double mean, m2, m3, m4; };
struct Shape { float skew, kurt; };

Mom step(Mom s, double x) {
    double k = s.n++;
    double n = s.n;
    double d = x - s.mean, dn = d / n;
    double t = d * dn * k;
    s.mean += dn;
    s.m4 += t * dn * dn * (n * n - 3 * n + 3) + 6 * dn * dn * s.m2 - 4 * dn * s.m3;
    s.m3 += t * dn * (n - 2) - 3 * dn * s.m2;
    s.m2 += t;
    return s;
}

Shape emit(Mom s) {
    if (s.n < 4) return {0, 0};
    double var = s.m2 / s.n;
    return {(float)(s.m3 / s.n / (var * std::sqrt(var))), (float)(s.m4 / s.n / (var * var) - 3)};
}
