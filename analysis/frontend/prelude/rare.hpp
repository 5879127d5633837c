// What few operators use of <cmath>, <cstdint>, <cstdlib>, <type_traits> and <utility>.
// clang-format off
// Needed by: _fast _least intmax intptr div isnormal lroundf lrintf nearbyintf fdimf scalbnf cmp_ conditional_t
namespace std {

using int_fast8_t = int8_t;
using int_fast16_t = long;
using int_fast32_t = long;
using int_fast64_t = long;
using uint_fast8_t = uint8_t;
using uint_fast16_t = unsigned long;
using uint_fast32_t = unsigned long;
using uint_fast64_t = unsigned long;
using int_least8_t = int8_t;
using int_least16_t = int16_t;
using int_least32_t = int32_t;
using int_least64_t = int64_t;
using uint_least8_t = uint8_t;
using uint_least16_t = uint16_t;
using uint_least32_t = uint32_t;
using uint_least64_t = uint64_t;
using intmax_t = long;
using uintmax_t = unsigned long;
using intptr_t = long;
using uintptr_t = unsigned long;

template <bool, class T, class> struct __conditional { using type = T; };
template <class T, class U> struct __conditional<false, T, U> { using type = U; };
template <bool If, class T, class U> using conditional_t = typename __conditional<If, T, U>::type;

template <class T> struct __division { T quot, rem; };
using div_t = __division<int>;
using ldiv_t = __division<long>;
using lldiv_t = __division<long long>;
template <integral T, integral U> constexpr auto div(T a, U b) { return __division<decltype(a / b)>{a / b, a % b}; }
constexpr ldiv_t ldiv(long a, long b) { return std::div(a, b); }
constexpr lldiv_t lldiv(long long a, long long b) { return std::div(a, b); }

template <class T> bool isnormal(T x) { return std::isfinite(x) && std::fabs(x) >= (__is_same(T, float) ? FLT_MIN : DBL_MIN); }
inline long lroundf(float x) { return std::lround(x); }
inline long long llroundf(float x) { return std::llround(x); }
inline long lrintf(float x) { return std::lrint(x); }
inline float nearbyintf(float x) { return std::rint(x); }
inline float fdimf(float x, float y) { return std::fdim(x, y); }
inline float scalbnf(float x, int n) { return std::ldexp(x, n); }

constexpr bool cmp_equal(integral auto a, integral auto b) { return (a < 0) == (b < 0) && a == b; }
constexpr bool cmp_less(integral auto a, integral auto b) { return (a < 0) == (b < 0) ? a < b : a < 0; }
constexpr bool cmp_not_equal(auto a, auto b) { return !std::cmp_equal(a, b); }
constexpr bool cmp_greater(auto a, auto b) { return std::cmp_less(b, a); }
constexpr bool cmp_less_equal(auto a, auto b) { return !std::cmp_less(b, a); }
constexpr bool cmp_greater_equal(auto a, auto b) { return !std::cmp_less(a, b); }
// clang-format on

}  // namespace std
