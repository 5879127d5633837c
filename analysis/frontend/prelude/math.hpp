// The prelude's <cmath> and <cstdlib>. A function without a body is the IR's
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

template <class T> constexpr bool isnan(T x) { return x != x; }
template <class T> bool isinf(T x) { return std::fabs(x) == INFINITY; }
template <class T> bool isfinite(T x) { return std::fabs(x) < INFINITY; }
template <class T> bool signbit(T x) { return std::copysign(__real_t<T>(1), x) < 0; }

constexpr long labs(long x) { return x < 0 ? -x : x; }
constexpr long long llabs(long long x) { return x < 0 ? -x : x; }
template <integral T> constexpr auto abs(T x) { return x < 0 ? -x : +x; }
template <floating_point T> T abs(T x) { return std::fabs(x); }

// clang-format on

}  // namespace std
