// Operators that the host compiler also compiles: the IR must give its results, bit for bit.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>

#include "analysis/frontend/frontend.hpp"
#include "analysis/ir/interpreter.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::analysis {
namespace {

// Any NaN stands for all of them.
ir::Values canonical(ir::Values values) {
  for (ir::Value& value : values) {
    if (std::isnan(value.as<double>())) value = ir::Value::of(NAN).to(value.type);
  }
  return values;
}

// The state's scalars, found by their alignment. No state here has padding after a nested struct.
template <class State>
ir::Values scalars_of(const State& state, const Operator& op) {
  ir::Values values;
  std::size_t offset = 0;
  for (const Field& field : op.state) {
    const std::size_t size = size_of(field.type);
    offset = (offset + size - 1) / size * size;
    REQUIRE(offset + size <= sizeof state);
    values.push_back({field.type, 0});
    std::memcpy(&values.back().bits, reinterpret_cast<const char*>(&state) + offset, size);
    offset += size;
  }
  REQUIRE(sizeof state - offset < alignof(State));
  return canonical(values);
}

// Mostly small values, which make ties and take every branch, and now and then an extreme one.
template <class T>
T draw(std::mt19937_64& random) {
  const int small = static_cast<int>(random() % 17) - 8;
  const bool extreme = random() % 8 == 0;
  if constexpr (std::is_floating_point_v<T>) {
    const std::array<T, 4> edges{NAN, INFINITY, -INFINITY, -0.0};
    return extreme ? edges[random() % 4] : T(small) / 3;
  } else {
    return extreme ? static_cast<T>(random()) : static_cast<T>(small);
  }
}

template <class Result, class Argument, class... Columns>
void require_agreement(const char* source, Result (*step)(Argument, Columns...)) {
  using State = std::remove_cvref_t<Argument>;
  const Operator op = lower(source);
  ir::Values parameters;
  for (const Parameter& each : op.parameters) parameters.push_back(each.default_value.value());
  const ir::Interpreter lowered(op.step);

  std::mt19937_64 random(7);
  for (int segment = 0; segment < 100; ++segment) {
    State expected{};
    ir::Values state = ir::Interpreter(op.init)({{ir::Role::Parameter, parameters}});
    for (int row = 0; row < 10; ++row) {
      const std::tuple<Columns...> inputs{draw<Columns>(random)...};
      std::apply(
          [&](Columns... values) {
            if constexpr (std::is_void_v<Result>) {
              step(expected, values...);
            } else {
              expected = step(expected, values...);
            }
            const ir::Values columns{ir::Value::of(values)...};
            state = lowered({{ir::Role::State, state},
                             {ir::Role::Column, columns},
                             {ir::Role::Parameter, parameters}});
          },
          inputs);
      const ir::Values wanted = scalars_of(expected, op);
      const ir::Values got = canonical(state);
      for (std::size_t i = 0; i < got.size(); ++i) {
        if (got[i] == wanted[i]) continue;
        FAIL(op.state[i].name << " is " << got[i].as<double>() << ", not " << wanted[i].as<double>()
                              << ", at row " << row << " of segment " << segment);
      }
    }
  }
}

#define OPERATOR(name, ...)                                                   \
  namespace name {                                                            \
  __VA_ARGS__                                                                 \
  }                                                                           \
  TEST_CASE("lowering agrees with the host compiler: " #name, "[frontend]") { \
    require_agreement(#__VA_ARGS__, name::step);                              \
  }

// clang-format off
OPERATOR(promotions,
  struct S { std::int8_t narrow; bool flag; std::uint16_t half; unsigned word; std::int64_t wide; float mixed; char letter; };
  S step(S s, std::int8_t a, unsigned b, double c) {
    s.narrow += a * 3;
    s.narrow >>= 1;
    s.flag ^= (a > 0) & (c != 0);
    s.half = ~s.half - a;
    s.word = s.word / (b | 1) + (s.word << (a & 15L)) + !c + unsigned(a) % 7;
    s.wide = s.wide * a + b - s.narrow % 5 + s.half-- + bool(c);
    s.mixed *= c;
    s.mixed += ++s.word;
    s.letter = 'a' + (b >= 4) + sizeof(S);
    return s;
  })

OPERATOR(parameters,
  struct Gains { float up = 0.5f; float down = 0.25f; };
  Gains gains;
  double taps[2] = {0.1, 0.7};
  const float kBias = std::sqrt(2.0f);
  float step(const float& s, float x) { return s + (x > s ? gains.up : gains.down) * (x - s) + taps[x > 0] + kBias; })

OPERATOR(returns,
  int step(int s, int a, int b) {
    if (a < -5) return 0;
    if (a > 0) {
      if (b > 3) return s + 1;
      s *= 3;
      if (b < -3) return s - b;
    } else if (b == 0) {
      s -= 7;
    } else {
      if (b > 0) return a; else s ^= b;
      return s * 2;
    }
    if (int d = a - b; d > 2) s += d;
    return s + 100;
  })

OPERATOR(loops,
  int step(int s, int a, int b) {
    for (int i = 0; i < 6 && i < a + 4; ++i) {
      if (i == b) continue;
      if (i == -b) break;
      for (int j = 0; j < 3; j++) {
        if (i * j == a) return s - j;
        if (j > b) break;
        if (((s + j) & 3) == 0) continue;
        s = s * 5 + j;
      }
      s += i;
    }
    int n = 0;
    do { if (n == a) continue; s += n; } while (++n < 4);
    while (true) { if (--n < 0 || n == b) break; s ^= n; }
    for (int v : {a, b, 3}) s = s * 3 + v;
    return s;
  })

OPERATOR(switches,
  enum class Kind : std::uint8_t { kA, kB = 3, kC };
  struct S { int total; Kind kind; };
  void step(S& s, int a, int b) {
    for (int i = 0; i < 2; ++i) {
      switch (a + i) {
        case 0: case 1: s.total += 1; [[fallthrough]];
        case 2: int t; t = b; if (t > 0) break; s.total += t; [[fallthrough]];
        default: t = 2; s.total *= t; break;
        case 4: continue;
        case -1: return;
        case 5: { s.kind = Kind::kB; break; }
        case -2: s.kind = Kind(b & 7);
      }
      s.total += 10;
    }
    switch (s.kind) { case Kind::kA: break; case Kind::kB: s.kind = Kind::kC; break; case Kind::kC: s.total = 0; }
  })

OPERATOR(side_effects,
  struct S { int a; int b; };
  bool bump(int& n) { return ++n % 3 == 0; }
  S step(S s, int x) {
    if (x > 0 && bump(s.a)) s.b += 5;
    if (x < -2 || bump(s.b)) s.a -= 2;
    (x % 2 ? s.a : s.b) += x;
    int& larger = s.a > s.b ? s.a : s.b;
    s.b ^= 1;
    larger -= 3;
    x > 4 ? void(++s.a) : void();
    s.b += bump(s.b);
    s = {s.b, s.a};
    return S{s.a++, (s.b++, s.a + s.b)};
  })

OPERATOR(arrays,
  constexpr std::array<int, 8> squares() { std::array<int, 8> t{}; for (int i = 0; i < 8; ++i) t[i] = i * i; return t; }
  constexpr auto kSquares = squares();
  const short kNext[2][3] = {{1, 2, 0}, {2}};
  struct Point { int x = 1; int y = x + 1; };
  struct S { int ring[4]; std::array<Point, 3> points; int grid[2][3]; unsigned head; };
  S step(S s, int v, std::uint8_t k) {
    static constexpr char kDigits[] = "0123";
    s.ring[s.head++ % 4] = v + kSquares[k & 7] + kDigits[k % 4] + "ab"[v > 0];
    s.points[k % 3].y += kNext[v & 1][k % 3];
    std::swap(s.points[0], s.points[s.head % 3]);
    for (int& cell : s.grid[k & 1]) cell += v;
    s.grid[v & 1][k % 3] ^= 5;
    for (const auto& [x, y] : s.points) s.ring[0] += x * y;
    auto [p, q, r] = s.grid[1];
    const auto [t, u] = std::array{p + q, r};
    std::array<int, 2> same;
    same.fill(t);
    s.ring[3] += u + (same == std::array{t, u}) + std::size(s.ring);
    return s;
  })

OPERATOR(classes,
  struct Counter { int count = 0; void tick() { ++count; } };
  struct Empty {};
  template <class T> struct Vector {
    T x, y;
    Vector() : Vector(1, 2) {}
    Vector(T a, T b) : x(a), y(b) { if (a > b) return; y += 1; }
    Vector& operator+=(const Vector& o) { x += o.x; y += o.y; return *this; }
    friend Vector operator*(T k, Vector v) { return {k * v.x, k * v.y}; }
    explicit operator bool() const { return x != y; }
    bool operator==(const Vector&) const = default;
    static constexpr T kOne = 1;
    static Vector unit(T scale = 4) { return {kOne * scale, 0}; }
  };
  struct Limits { int low = -3; int high = 9; };
  struct S : Counter, Limits { Vector<int> trail[2]; int width() const { return this->high - low; } };
  S step(S s, int x) {
    s.tick();
    (s.trail[0] += x * s.trail[1]) += Vector<int>::unit();
    s.trail[1] = s.trail[0] != s.trail[1] && x > 0 ? Vector<int>(x, s.width()) : Vector<int>();
    if (s.trail[0]) static_cast<Limits&>(s) = Limits{.low = x};
    Empty nothing[3];
    for ([[maybe_unused]] Empty each : nothing) s.count += 2;
    return s;
  })

OPERATOR(lambdas,
  template <class... T> auto sum(T... parts) { return (parts + ... + int(sizeof...(T))); }
  template <int N> int power(int x) { if constexpr (N == 0) return 1; else return x * power<N - 1>(x); }
  template <class F> void twice(F&& f) { f(); f(); }
  constexpr auto negate = [](auto v) { return -v; };
  struct S {
    int a, b;
    void mix(int x) { [this, x] { a += x; }(); b += [*this] { return a; }(); }
  };
  S step(S s, int x) {
    constexpr int kScale = 3;
    int pair[2] = {x, s.a};
    auto next = [n = x, pair]() mutable { return n++ * kScale + pair[1]; };
    pair[1] = 0;
    twice([&] { if (x > 0) s.a += next(); [&, x] { s.b -= x; }(); });
    s.mix(sum(next(), power<3>(x), negate(pair[1] + 1)));
    return s;
  })

OPERATOR(selection,
  struct S { float low, high, held, most; std::pair<int, int> best; };
  S step(S s, float x, float y, int n) {
    return {std::min(s.low, x), std::max(x, s.high), std::clamp(x, -1.0f, 1.0f), std::max({x, y, s.held}),
            std::max(s.best, std::make_pair(n / 4, n), [](auto a, auto b) { return a < b; })};
  })

OPERATOR(mathematics,
  struct S { double a, b, c, d; float e, f; int classes; };
  S step(S s, float x, double y, int n) {
    s.a = std::pow(x, n % 3) + std::sqrt(n) + std::exp(x);
    s.b = std::fma(x, y, n) + std::ldexp(x, n % 9) + std::fmod(y, 2) + std::abs(x);
    s.c = std::lerp(double(x), y, 0.3) + std::numbers::pi + M_LN2;
    s.d = std::midpoint(y, 1.0) + std::fdim(x, y) + std::copysign(1, y);
    s.e = floorf(x) + erff(x) + std::round(x) + std::numbers::e_v<float>;
    s.f = std::hypot(x, 2.0f) * std::numeric_limits<float>::epsilon();
    s.classes = std::isnan(x) + 2 * std::isinf(y) + 4 * std::isfinite(x) + 8 * std::signbit(y);
    return s;
  })

OPERATOR(bits,
  template <class T> using Limits = std::numeric_limits<T>;
  struct S { std::uint64_t a, b; double c; int d, e, f; };
  S step(S s, std::uint64_t w, std::uint8_t byte, short n) {
    s.a = std::rotl(s.a ^ w, n) + std::rotr(byte, n) + std::bit_floor(w) + std::bit_cast<std::uint32_t>(float(n));
    s.b = Limits<std::uint64_t>::max() / 3 + Limits<long>::min() + Limits<short>::lowest() + Limits<std::uint8_t>::max() + Limits<bool>::max();
    s.c = n > 0 ? Limits<double>::lowest() : n < 0 ? Limits<float>::min() : Limits<double>::infinity();
    s.d = std::popcount(w) + std::countl_zero(byte) * 100 + std::countr_one(w) * 10000 + std::bit_width(w);
    s.e = std::gcd(n, 12) + std::lcm(n, 6) + std::abs(n) + __builtin_popcount(n);
    s.f = std::midpoint(s.f, int(n)) + std::bit_ceil(unsigned(byte));
    return s;
  })

OPERATOR(complex_numbers,
  struct S { std::complex<double> wide; std::complex<float> narrow; };
  template <class T> std::complex<T> advance(std::complex<T> z, T x, T y) {
    z *= std::complex<T>(T(0.3), T(-0.7));
    return (T(1) - std::conj(z) + x) / std::complex<T>(y, T(1.7)) + z.imag() * T(0.1) * z / T(3);
  }
  S step(S s, std::int8_t x, std::int8_t y) { return {advance<double>(s.wide, x, y), advance<float>(s.narrow, x, y)}; })
// clang-format on

}  // namespace
}  // namespace scanjit::analysis
