// The vocabulary of kernels and generated code. They include no standard header, because each
// one would cost more compile time than the kernel itself.
#pragma once

/// For what runs on every row: on a CPU, a call that is left would stop the vectoriser.
#ifdef __CUDACC__
#define SCANJIT_INLINE inline
#else
#define SCANJIT_INLINE [[gnu::always_inline, gnu::flatten]] inline
#endif

namespace scanjit::kernel {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;

/// A set of a plan's stages, as a bit for each. Those after the 31st share the last.
using Stages = uint32_t;

/// `each(visit)` calls `visit` with a value of each type in turn.
template <class... Items>
struct List {
  static constexpr int kSize = sizeof...(Items);

  template <class Visit>
  static void each([[maybe_unused]] Visit visit) {
    (visit(Items{}), ...);
  }
};

template <class T>
constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T divide_up(T a, T b) {
  return (a + b - 1) / b;
}

}  // namespace scanjit::kernel
