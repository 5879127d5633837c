// The prelude's <cmath>, <numbers>, <numeric> and <bit>. A function without a body is the IR's
// function of that name, with its arguments converted to its result's type.
#define M_E 2.718281828459045235
#define M_LOG2E 1.442695040888963407
#define M_LOG10E 0.434294481903251828
#define M_LN2 0.693147180559945309
#define M_LN10 2.302585092994045684
#define M_PI 3.141592653589793238
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.318309886183790672
#define M_2_PI (M_1_PI * 2)
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 (M_SQRT2 / 2)

namespace std {

namespace numbers {
#define CONSTANT(name, value)   \
  template <class T>            \
  constexpr T name##_v = value; \
  constexpr double name = value;
CONSTANT(e, M_E)
CONSTANT(log2e, M_LOG2E)
CONSTANT(log10e, M_LOG10E)
CONSTANT(ln2, M_LN2)
CONSTANT(ln10, M_LN10)
CONSTANT(pi, M_PI)
CONSTANT(inv_pi, M_1_PI)
CONSTANT(inv_sqrtpi, 0.564189583547756287)
CONSTANT(sqrt2, M_SQRT2)
CONSTANT(sqrt3, 1.732050807568877294)
CONSTANT(egamma, 0.577215664901532861)
CONSTANT(phi, 1.618033988749894848)
#undef CONSTANT
}  // namespace numbers

// The type that <cmath> computes in: `float` if every argument is one, and otherwise `double`.
float __widest(float);
double __widest(double);
template <integral T>
double __widest(T);
template <class... T>
using __real_t = decltype((std::__widest(T()) + ...));

// clang-format off
#define UNARY(name) float name##f(float); template <class T> __real_t<T> name(T);
#define BINARY(name) float name##f(float, float); template <class T, class U> __real_t<T, U> name(T, U);
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint) UNARY(sqrt) UNARY(cbrt)
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma)
BINARY(fmin) BINARY(fmax) BINARY(copysign) BINARY(fmod) BINARY(remainder)
BINARY(pow) BINARY(hypot) BINARY(atan2)
#undef UNARY
#undef BINARY

float fmaf(float, float, float);
float ldexpf(float, int);
template <class T, class U, class V> __real_t<T, U, V> fma(T, U, V);
template <class T> __real_t<T> ldexp(T, int);
template <class T> __real_t<T> scalbn(T x, int n) { return std::ldexp(x, n); }
template <class T> __real_t<T> nearbyint(T x) { return std::rint(x); }
template <class T> long lround(T x) { return std::round(x); }
template <class T> long lrint(T x) { return std::rint(x); }
template <class T> long long llround(T x) { return std::round(x); }
template <class T, class U> __real_t<T, U> fdim(T x, U y) {
  const __real_t<T, U> a = x, b = y;
  return a <= b ? 0 : a - b;
}

template <class To, class From> constexpr To bit_cast(const From& from) { return __builtin_bit_cast(To, from); }

template <class T> constexpr bool isnan(T x) { return x != x; }
template <class T> bool isinf(T x) { return std::fabs(x) == INFINITY; }
template <class T> bool isfinite(T x) { return std::fabs(x) < INFINITY; }
template <class T> bool signbit(T x) { return std::copysign(__real_t<T>(1), x) < 0; }

constexpr long labs(long x) { return x < 0 ? -x : x; }
constexpr long long llabs(long long x) { return x < 0 ? -x : x; }
template <integral T> constexpr auto abs(T x) { return x < 0 ? -x : +x; }
template <floating_point T> T abs(T x) { return std::fabs(x); }

template <class T> T __gcd(T, T);
template <integral T, integral U> auto gcd(T a, U b) {
  using Unsigned = __make_unsigned(common_type_t<T, U>);
  return common_type_t<T, U>(std::__gcd<Unsigned>(a < 0 ? -Unsigned(a) : a, b < 0 ? -Unsigned(b) : b));
}
template <integral T, integral U> common_type_t<T, U> lcm(T a, U b) {
  using Common = common_type_t<T, U>;
  return std::abs(Common(a) / std::gcd(a, b)) * std::abs(Common(b));
}

template <class T> T __popcount(T);
template <class T> T __countl_zero(T);
template <class T> T __countr_zero(T);
template <class T> concept __word = __is_unsigned(T) && !__is_same(T, bool);
template <__word T> int popcount(T x) { return std::__popcount(x); }
template <__word T> int countl_zero(T x) { return std::__countl_zero(x); }
template <__word T> int countr_zero(T x) { return std::__countr_zero(x); }
template <__word T> int countl_one(T x) { return std::countl_zero(T(~x)); }
template <__word T> int countr_one(T x) { return std::countr_zero(T(~x)); }
template <__word T> int bit_width(T x) { return int(8 * sizeof x) - std::countl_zero(x); }
template <__word T> bool has_single_bit(T x) { return std::popcount(x) == 1; }
template <__word T> T bit_floor(T x) { return x == 0 ? 0 : T(1) << (std::bit_width(x) - 1); }
template <__word T> T bit_ceil(T x) { return x <= 1 ? 1 : T(1) << std::bit_width(T(x - 1)); }
template <__word T> constexpr T rotl(T x, int n) {
  constexpr int mask = 8 * sizeof x - 1;
  return x << (n & mask) | x >> (-n & mask);
}
template <__word T> constexpr T rotr(T x, int n) { return std::rotl(x, -n); }
// clang-format on

template <class T, class U, class V>
constexpr __real_t<T, U, V> lerp(T from, U to, V weight) {
  const __real_t<T, U, V> a = from, b = to, t = weight;
  if ((a <= 0 && b >= 0) || (a >= 0 && b <= 0)) return t * b + (1 - t) * a;
  if (t == 1) return b;
  const auto x = a + t * (b - a);  // Held to `b`, so that it is monotonic around t = 1.
  return (t > 1) == (b > a) ? (b < x ? x : b) : (b > x ? x : b);
}

template <integral T>
constexpr T midpoint(T a, T b) {
  using Unsigned = __make_unsigned(T);
  return a > b ? a - T(Unsigned(Unsigned(a) - Unsigned(b)) / 2)
               : a + T(Unsigned(Unsigned(b) - Unsigned(a)) / 2);
}
template <floating_point T>
T midpoint(T a, T b) {
  constexpr T low = numeric_limits<T>::min() * 2, high = numeric_limits<T>::max() / 2;
  if (std::fabs(a) <= high && std::fabs(b) <= high) return (a + b) / 2;
  return std::fabs(a) < low ? a + b / 2 : std::fabs(b) < low ? a / 2 + b : a / 2 + b / 2;
}

}  // namespace std

#define __builtin_popcount(x) ::std::popcount<unsigned>(x)
#define __builtin_popcountll(x) ::std::popcount<unsigned long>(x)
#define __builtin_clz(x) ::std::countl_zero<unsigned>(x)
#define __builtin_clzll(x) ::std::countl_zero<unsigned long>(x)
#define __builtin_ctz(x) ::std::countr_zero<unsigned>(x)
#define __builtin_ctzll(x) ::std::countr_zero<unsigned long>(x)
