// `min`, `max` and `clamp` of unlike types, for bare expressions alone: their authors do not see
// the types. The first template parameter leaves `max<double>(a, b)` to the usual overloads.
// Needed by: __expression
namespace std {

// clang-format off
template <class T, class U> struct __mixed { using type = common_type_t<T, U>; };
template <class T> struct __mixed<bool, T> { using type = T; };
template <class T> struct __mixed<T, bool> { using type = T; };
template <> struct __mixed<bool, bool> { using type = bool; };

template <int = 0, class T, class U> requires(!__is_same(T, U))
auto min(T a, U b) { return std::min<typename __mixed<T, U>::type>(a, b); }
template <int = 0, class T, class U> requires(!__is_same(T, U))
auto max(T a, U b) { return std::max<typename __mixed<T, U>::type>(a, b); }
template <int = 0, class T, class U, class V> requires(!__is_same(T, U) || !__is_same(T, V))
auto clamp(T value, U low, V high) { return std::min(std::max(value, low), high); }
// clang-format on

}  // namespace std
