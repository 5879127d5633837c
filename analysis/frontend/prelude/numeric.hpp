// The prelude's <numeric>, and `std::lerp`.
// Needed by: gcd lcm lerp midpoint
namespace std {

template <integral T>
  requires(T(-1) > 1)
T ___gcd(T, T);
template <class Common, class T, class Unsigned = __make_unsigned(Common)>
Unsigned __magnitude(T a) {
  return a < 0 ? -Unsigned(a) : Unsigned(a);
}
template <integral T, integral U, class Common = common_type_t<T, U>>
Common gcd(T a, U b) {
  return std::___gcd(std::__magnitude<Common>(a), std::__magnitude<Common>(b));
}
template <integral T, integral U, class Common = common_type_t<T, U>>
Common lcm(T a, U b) {
  const auto x = std::__magnitude<Common>(a), y = std::__magnitude<Common>(b);
  return x / std::___gcd(x, y) * y;
}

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
  constexpr T low = (sizeof(T) == 4 ? FLT_MIN : DBL_MIN) * 2;
  constexpr T high = (sizeof(T) == 4 ? FLT_MAX : DBL_MAX) / 2;
  if (std::fabs(a) <= high && std::fabs(b) <= high) return (a + b) / 2;
  return std::fabs(a) < low ? a + b / 2 : std::fabs(b) < low ? a / 2 + b : a / 2 + b / 2;
}

}  // namespace std
