// The prelude's <numbers>.
// Needed by: numbers
namespace std::numbers {

#define CONSTANT(name, value)   \
  template <class T>            \
  constexpr T name##_v = value; \
  constexpr double name = value;
CONSTANT(e, M_E)
CONSTANT(log2e, M_LOG2E)
CONSTANT(log10e, M_LOG10E)
CONSTANT(ln2, M_LN2)
CONSTANT(ln10, M_LN10)
CONSTANT(pi, M_PI)
CONSTANT(inv_pi, M_1_PI)
CONSTANT(inv_sqrtpi, 0.564189583547756287)
CONSTANT(sqrt2, M_SQRT2)
CONSTANT(sqrt3, 1.732050807568877294)
CONSTANT(egamma, 0.577215664901532861)
CONSTANT(phi, 1.618033988749894848)
#undef CONSTANT

}  // namespace std::numbers
