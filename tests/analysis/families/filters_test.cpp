// Filters that divide by their own state, in their usual spellings, and near misses of them.
#include <array>

#include "tests/analysis/support/trade.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

constexpr auto kProjective = std::to_array<Trade>({
    {"a belief, divided by its sum", "projective", 0.1, 1, R"(
      struct S { float up = 0.5f, down = 0.5f; };
      S step(S s, float p, float q) {
        const float up = p * (0.9f * s.up + 0.2f * s.down), down = q * (0.1f * s.up + 0.8f * s.down);
        return {up / (up + down), down / (up + down)};
      })"},
    {"with gaps, restarts and a guard", "projective", 0, 1, R"(
      struct S { double b[3] = {1, 0, 0}; };
      void step(S& s, double z, double luck) {
        if (luck < 0.002) s = S{};
        if (luck < 0.3) return;
        double next[3], total = 0;
        for (int i = 0; i < 3; ++i)
          total += next[i] = (0.8 * s.b[i] + 0.2 * s.b[(i + 1) % 3]) * exp(-(z - i) * (z - i));
        for (int i = 0; i < 3; ++i) s.b[i] = next[i] / (total + 1e-300);
      })"},
    {"a tangent vector of unit length", "projective affine", 0.5, 1.5, R"(
      struct S { double u = 1, v = 0, growth = 0; };
      S step(S s, double k) {
        const double u = (1 + k) * s.u + s.v, v = k * s.u + s.v, norm = sqrt(u * u + v * v);
        return {u / norm, v / norm, s.growth + log(norm)};
      })"},
    {"a power iteration, scaled by its largest entry", "projective", 0.1, 1, R"(
      struct S { double a = 1, b = 1; };
      S step(S s, double p, double q) {
        const double a = p * s.a + s.b, b = s.a + q * s.b, scale = 1 / std::max(fabs(a), fabs(b));
        return {a * scale, b * scale};
      })"},
    {"a homography", "projective", 0.1, 1, R"(
      struct S { double x, y; };
      S step(S s, double t) {
        const double w = 0.1 * s.x + 0.2 * s.y + 1;
        return {(0.5 * s.x + 0.1 * s.y + t) / w, (0.2 * s.x + 0.4 * s.y + 1) / w};
      })"},
    {"divided by the square of its length", "not linear", 0, 1, R"(
      struct S { double a = 1, b = 1; };
      S step(S s, double p) {
        const double a = p * s.a + s.b, b = s.a + s.b, size = a * a + b * b;
        return {a / size, b / size};
      })"},
    {"with a term that is added before the norm", "through `hypot`", 0, 1, R"(
      struct S { double a = 1, b = 1; };
      S step(S s, double p) {
        const double a = s.a + p, b = s.a + s.b, size = hypot(a, b);
        return {a / size, b / size};
      })"},
});

constexpr auto kRiccati = std::to_array<Trade>({
    {"a level and a slope, as a triangle", "riccati affine", 0, 2, R"(
      float q = 0.01f, r = 0.5f;
      struct S { float x, v, a = 1, b = 0, c = 1; };
      S step(S s, float z) {
        const float a = s.a + 2 * s.b + s.c + q, b = s.b + s.c, c = s.c + q;
        const float k = a / (a + r), l = b / (a + r), miss = z - s.x - s.v;
        return {s.x + s.v + k * miss, s.v + l * miss, (1 - k) * a, (1 - k) * b, c - l * b};
      })"},
    {"a hedge ratio, as a whole matrix, with gaps", "riccati", 0.5, 2, R"(
      struct S { double p[2][2] = {{1, 0}, {0, 1}}; };
      void step(S& s, double x, double luck) {
        s.p[0][0] += 1e-3, s.p[1][1] += 1e-3;
        if (luck < 0.7) return;
        const double g[2] = {s.p[0][0] * x + s.p[0][1], s.p[1][0] * x + s.p[1][1]};
        const double h[2] = {s.p[0][0] * x + s.p[1][0], s.p[0][1] * x + s.p[1][1]};
        for (int i = 0; i < 2; ++i)
          for (int j = 0; j < 2; ++j) s.p[i][j] -= g[i] * h[j] / (x * g[0] + g[1] + 1);
      })"},
    {"Joseph's form", "riccati", 0.5, 2, R"(
      struct S { double a = 1, c = 1, b = 0; };
      S step(S s, double dt, double r) {
        const double a = s.a + dt * (2 * s.b + dt * s.c), b = s.b + dt * s.c, c = s.c + 0.1 * dt;
        const double k = a / (a + r), l = b / (a + r), m = 1 - k;
        return {m * m * a + k * k * r, l * l * a - 2 * l * b + c + l * l * r,
                m * (b - l * a) + k * l * r};
      })"},
    {"recursive least squares of three weights", "riccati", -2, 2, R"(
      double lambda = 0.95;
      struct S { double p[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; };
      void step(S& s, double a, double b, double c) {
        const double x[3] = {a, b, c};
        double g[3] = {}, size = lambda;
        for (int i = 0; i < 3; ++i) {
          for (int j = 0; j < 3; ++j) g[i] += s.p[i][j] * x[j];
          size += x[i] * g[i];
        }
        for (int i = 0; i < 3; ++i)
          for (int j = 0; j < 3; ++j) s.p[i][j] = (s.p[i][j] - g[i] * g[j] / size) / lambda;
      })"},
    {"with a gain that is not the best one", "divides by the old value", 0, 2, R"(
      struct S { double a = 1, b = 0, c = 1; };
      S step(S s, double r) {
        const double a = s.a + 2 * s.b + s.c, b = s.b + s.c, c = s.c + 0.1;
        const double k = 0.9 * a / (a + r), l = b / (a + r);
        return {(1 - k) * a, (1 - k) * b, c - l * b};
      })"},
});

TEST_CASE("a linear step that is renormalised is a projective map") {
  check_trade(GENERATE(from_range(kProjective)));
}

TEST_CASE("a filter's covariance is a Riccati map") { check_trade(GENERATE(from_range(kRiccati))); }

}  // namespace
}  // namespace scanjit::test
