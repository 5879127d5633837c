// The prelude's <bit>.
// Needed by: bit_ _bit popcount countl countr rotl rotr __builtin
namespace std {

// clang-format off
template <class To, class From> constexpr To bit_cast(const From& from) { return __builtin_bit_cast(To, from); }

template <class T> concept __word = __is_unsigned(T) && !__is_same(T, bool);
template <__word T> T __popcount(T);
template <__word T> T __countl_zero(T);
template <__word T> T __countr_zero(T);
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

}  // namespace std

#define __builtin_popcount(x) ::std::popcount<unsigned>(x)
#define __builtin_popcountll(x) ::std::popcount<unsigned long>(x)
#define __builtin_clz(x) ::std::countl_zero<unsigned>(x)
#define __builtin_clzll(x) ::std::countl_zero<unsigned long>(x)
#define __builtin_ctz(x) ::std::countr_zero<unsigned>(x)
#define __builtin_ctzll(x) ::std::countr_zero<unsigned long>(x)
