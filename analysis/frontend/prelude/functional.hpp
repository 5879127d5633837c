// The prelude's <cuda/functional>.
// Needed by: minimum maximum
namespace cuda {

template <class T = void>
struct minimum {
  constexpr T operator()(const T& a, const T& b) const { return a < b ? a : b; }
};
template <>
struct minimum<void> {
  constexpr auto operator()(auto a, auto b) const { return a < b ? a : b; }
};
template <class T = void>
struct maximum {
  constexpr T operator()(const T& a, const T& b) const { return a < b ? b : a; }
};
template <>
struct maximum<void> {
  constexpr auto operator()(auto a, auto b) const { return a < b ? b : a; }
};

}  // namespace cuda
