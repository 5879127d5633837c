// `min`, `max` and `clamp` of unlike types, for bare expressions alone: their authors do not see
// the types. They compare by value, where C++ would make a negative number unsigned. The first
// template parameter leaves `max<double>(a, b)` to the usual overloads.
// Needed by: __expression
namespace std {

// clang-format off
template <class T, class U> struct __mixed { using type = common_type_t<T, U>; };
template <class T> struct __mixed<bool, T> { using type = T; };
template <class T> struct __mixed<T, bool> { using type = T; };
template <> struct __mixed<bool, bool> { using type = bool; };

// An unsigned type cannot hold a negative minimum. `Pitfalls` looks for one in `__least`, and the
// expression is then read again with the macro.
#ifdef __SIGNED_MINIMA
template <class T> long __capped(T a) { return is_unsigned_v<T> && sizeof a == 8 ? std::min<uint64_t>(a, INT64_MAX) : a; }
template <class T, class U> long __least(T a, U b) { return std::min(std::__capped(a), std::__capped(b)); }
#else
template <class T, class U> auto __least(T a, U b) { return b < a ? b : a; }
#endif
template <class Common, class T> Common __floored(T a) { return is_unsigned_v<Common> && is_signed_v<T> ? std::max(a, T()) : a; }

template <int = 0, class T, class U, class Common = __mixed<T, U>::type> requires(!__is_same(T, U))
auto min(T a, U b) {
  if constexpr (is_unsigned_v<Common> && (is_signed_v<T> || is_signed_v<U>)) return std::__least(a, b);
  else return std::min<Common>(a, b);
}
template <int = 0, class T, class U, class Common = __mixed<T, U>::type> requires(!__is_same(T, U))
auto max(T a, U b) { return std::max(std::__floored<Common>(a), std::__floored<Common>(b)); }
template <int = 0, class T, class U, class V> requires(!__is_same(T, U) || !__is_same(T, V))
auto clamp(T value, U low, V high) { return std::min(std::max(value, low), high); }
// clang-format on

}  // namespace std
