// The prelude's <limits>.
// Needed by: numeric_limits
namespace std {

template <class T>
struct numeric_limits {
  static constexpr bool is_signed = __is_signed(T);
  static constexpr bool is_integer = integral<T>;
  static constexpr bool has_infinity = !is_integer;
  static constexpr bool has_quiet_NaN = !is_integer;
  static constexpr int digits = __is_same(T, bool) ? 1
                                : is_integer       ? 8 * sizeof(T) - is_signed
                                : sizeof(T) == 4   ? 24
                                                   : 53;

  static constexpr T __pick(T integer, float single, double wide) {
    return is_integer ? integer : sizeof(T) == 4 ? T(single) : T(wide);
  }
  static constexpr T max() { return __pick(T(~0UL >> (64 - digits)), FLT_MAX, DBL_MAX); }
  static constexpr T lowest() { return is_integer ? T(is_signed ? -max() - 1 : 0) : T(-max()); }
  static constexpr T min() { return __pick(lowest(), FLT_MIN, DBL_MIN); }
  static constexpr T epsilon() { return __pick(0, FLT_EPSILON, DBL_EPSILON); }
  static constexpr T denorm_min() { return __pick(0, 0x1p-149f, 0x1p-1074); }
  static constexpr T infinity() { return __pick(0, INFINITY, INFINITY); }
  static constexpr T quiet_NaN() { return __pick(0, NAN, NAN); }
};

}  // namespace std
