// The IR's operations for which C++ has no operator, or one that is undefined for some operands.
#pragma once

#include "templates/common/types.hpp"

#ifdef __CUDACC__
#define SCANJIT_BUILTIN(name) ::name
#else
#define SCANJIT_BUILTIN(name) __builtin_##name
#endif

namespace scanjit::kernel::op {

template <class T>
inline constexpr int kBits = 8 * sizeof(T);
template <class T>
inline constexpr bool kSigned = T(-1) < T(0);

template <class To, class From>
To bit_cast(const From& from) {
  To to{};
  SCANJIT_BUILTIN(memcpy)(&to, &from, lesser(sizeof to, sizeof from));
  return to;
}

template <class T>
T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

template <class T>
bool same_bits(T a, T b) {
  return bit_cast<uint64_t>(a) == bit_cast<uint64_t>(b);
}

/// `a` in an unsigned type that C++ does not promote, where arithmetic wraps.
template <class T>
auto wrapping(T a) {
  if constexpr (sizeof(T) == 8) {
    return uint64_t(a);
  } else {
    return uint32_t(a);
  }
}

template <class T>
uint64_t zero_extended(T a) {
  return uint64_t(a) & ~uint64_t{0} >> (64 - kBits<T>);
}

// clang-format off
template <class T> T neg(T a) { return T(0 - wrapping(a)); }
template <class T> T add(T a, T b) { return T(wrapping(a) + wrapping(b)); }
template <class T> T sub(T a, T b) { return T(wrapping(a) - wrapping(b)); }
template <class T> T mul(T a, T b) { return T(wrapping(a) * wrapping(b)); }
template <class T> T div(T a, T b) { return b == 0 ? T(0) : kSigned<T> && b == T(-1) ? neg(a) : T(a / b); }
template <class T> T rem(T a, T b) { return b == 0 || (kSigned<T> && b == T(-1)) ? T(0) : T(a % b); }
template <class T> T shl(T a, T b) { return T(wrapping(a) << (b & (kBits<T> - 1))); }
template <class T> T shr(T a, T b) { return T(a >> (b & (kBits<T> - 1))); }
// clang-format on

template <class To, class From>
To saturate(From a) {
  constexpr To kHighest = To(~uint64_t{0} >> (64 - kBits<To> + kSigned<To>));
  constexpr To kLowest = To(~kHighest);
  return a != a ? To(0) : a <= From(kLowest) ? kLowest : a >= From(kHighest) ? kHighest : To(a);
}

template <class T, int kLength, class Index>
T& at(T (&elements)[kLength], Index index) {
  const auto place = wrapping(greater(index, Index(0)));
  return elements[lesser(place, decltype(place)(kLength - 1))];
}

template <class T>
T popcount(T a) {
#ifdef __CUDACC__
  return T(__popcll(zero_extended(a)));
#else
  return T(__builtin_popcountll(zero_extended(a)));
#endif
}

template <class T>
T countl_zero(T a) {
#ifdef __CUDACC__
  return T(sizeof(T) == 4 ? __clz(int(a)) : __clzll(zero_extended(a)) - (64 - kBits<T>));
#else
  return T(a == 0 ? kBits<T> : __builtin_clzll(zero_extended(a)) - (64 - kBits<T>));
#endif
}

template <class T>
T countr_zero(T a) {
  return popcount(T(~a & sub(a, T(1))));
}

template <class T>
T gcd(T a, T b) {
  while (b != 0) {
    const T remainder = a % b;
    a = b;
    b = remainder;
  }
  return a;
}

// Doubles and adds, since neither device divides 128-bit integers without a library.
template <class T>
T mul_mod(T a, T b, T modulus) {
  if (modulus == 0 || (a | b) >> 32 == 0) return rem(a * b, modulus);
  const auto plus = [=](T x, T y) { return x >= modulus - y ? x - (modulus - y) : x + y; };
  T product = 0;
  T factor = lesser(a, b);
#pragma unroll 1
  for (T term = greater(a, b) % modulus; factor != 0; factor >>= 1, term = plus(term, term)) {
    if ((factor & 1) != 0) product = plus(product, term);
  }
  return product;
}

template <class T, int kLength>
T gf2_power(const T (&powers)[kLength], T vector, uint32_t exponent) {
  constexpr int kNibbles = kBits<T> / 4;
  constexpr uint32_t kLast = kLength / (16 * kNibbles) - 1;
#pragma unroll 1
  while (exponent != 0) {
    const uint32_t power = lesser(countr_zero(exponent), kLast);
    const T* images = powers + power * 16 * kNibbles;
    T image = 0;
    for (int i = 0; i < kNibbles; ++i) image ^= images[16 * i + (vector >> 4 * i & 15)];
    vector = image;
    exponent -= 1U << power;
  }
  return vector;
}

// Defines the overloads for float and double of one function of the device's maths library.
#define SCANJIT_MATH(name)                       \
  template <class... Rest>                       \
  float name(float a, Rest... rest) {            \
    return SCANJIT_BUILTIN(name##f)(a, rest...); \
  }                                              \
  template <class... Rest>                       \
  double name(double a, Rest... rest) {          \
    return SCANJIT_BUILTIN(name)(a, rest...);    \
  }

// clang-format off
SCANJIT_MATH(fabs) SCANJIT_MATH(floor) SCANJIT_MATH(ceil) SCANJIT_MATH(trunc)
SCANJIT_MATH(round) SCANJIT_MATH(rint) SCANJIT_MATH(sqrt) SCANJIT_MATH(exp)
SCANJIT_MATH(exp2) SCANJIT_MATH(expm1) SCANJIT_MATH(log) SCANJIT_MATH(log2)
SCANJIT_MATH(log10) SCANJIT_MATH(log1p) SCANJIT_MATH(cbrt) SCANJIT_MATH(sin)
SCANJIT_MATH(cos) SCANJIT_MATH(tan) SCANJIT_MATH(asin) SCANJIT_MATH(acos)
SCANJIT_MATH(atan) SCANJIT_MATH(sinh) SCANJIT_MATH(cosh) SCANJIT_MATH(tanh)
SCANJIT_MATH(asinh) SCANJIT_MATH(acosh) SCANJIT_MATH(atanh) SCANJIT_MATH(erf)
SCANJIT_MATH(erfc) SCANJIT_MATH(tgamma) SCANJIT_MATH(lgamma) SCANJIT_MATH(copysign)
SCANJIT_MATH(fmod) SCANJIT_MATH(remainder) SCANJIT_MATH(pow) SCANJIT_MATH(hypot)
SCANJIT_MATH(atan2) SCANJIT_MATH(fma) SCANJIT_MATH(ldexp)

#ifdef __CUDACC__
SCANJIT_MATH(fmin) SCANJIT_MATH(fmax)
#else
// The C library may return either of two zeros. These order them as the GPU does.
template <class T>
T fmin(T a, T b) {
  return a != a || b < a || (a == b && __builtin_signbit(b)) ? b : a;
}
template <class T>
T fmax(T a, T b) {
  return a != a || b > a || (a == b && __builtin_signbit(a)) ? b : a;
}
#endif

#undef SCANJIT_MATH

    // clang-format on

    /// Rare, so one copy of it serves a whole kernel. A float that has come to rest among the
    /// subnormal numbers takes it on every row, though. A double holds such a quotient closely
    /// enough to round it again, and exactly if it is a tie.
    template <class T>
    __attribute__((noinline)) T divide_slowly(T a, T b, T reciprocal) {
  if constexpr (sizeof(T) == 4) {
    const auto closer = [&](double q) {
      return fma(fma(-q, double{b}, double{a}), double{reciprocal}, q);
    };
    const T quotient = T(closer(closer(double{a} * reciprocal)));
    if (fabs(quotient) < 1) return quotient;
  }
  return a / b;
}

/// The bits of `a / b`. The first correction leaves the quotient within an ulp, and by Markstein's
/// theorem the second then rounds it correctly, unless a remainder underflows. An overflow or a
/// NaN `reciprocal` gives NaN. A GPU's own division is slower, and far slower for an `a` of zero.
template <class T>
T divide_by(T a, T b, T reciprocal) {
  constexpr T kLeast = sizeof(T) == 8 ? T(0x1p-900) : T(0x1p-64);
  const T first = a * reciprocal;
  const T second = fma(fma(-first, b, a), reciprocal, first);
  const T quotient = copysign(fma(fma(-second, b, a), reciprocal, second), first);
  return fabs(quotient) >= kLeast || a == T(0) * reciprocal ? quotient
                                                            : divide_slowly(a, b, reciprocal);
}

}  // namespace scanjit::kernel::op
