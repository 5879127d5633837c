// The prelude's <complex>. Products and quotients round as libgcc's do, but do not turn a NaN
// result back into an infinity.
// Needed by: complex polar
namespace std {

template <class T>
struct complex {
  using value_type = T;
  T _real;
  T _imag;

  constexpr complex(T real = 0, T imag = 0) : _real(real), _imag(imag) {}
  template <class U>
  constexpr explicit(sizeof(U) > sizeof(T)) complex(complex<U> z)
      : _real(z._real), _imag(z._imag) {}

  // clang-format off
  constexpr T real() const { return _real; }
  constexpr T imag() const { return _imag; }
  constexpr void real(T value) { _real = value; }
  constexpr void imag(T value) { _imag = value; }

  constexpr complex operator+() const { return *this; }
  constexpr complex operator-() const { return {-_real, -_imag}; }
  constexpr complex operator+(T b) const { return {_real + b, _imag}; }
  constexpr complex operator-(T b) const { return {_real - b, _imag}; }
  constexpr complex operator*(T b) const { return {_real * b, _imag * b}; }
  constexpr complex operator/(T b) const { return {_real / b, _imag / b}; }
  friend constexpr complex operator+(T a, complex b) { return b + a; }
  friend constexpr complex operator-(T a, complex b) { return -b + a; }
  friend constexpr complex operator*(T a, complex b) { return b * a; }
  friend constexpr complex operator/(T a, complex b) { return complex(a) / b; }

  constexpr complex operator+(complex b) const { return {_real + b._real, _imag + b._imag}; }
  constexpr complex operator-(complex b) const { return {_real - b._real, _imag - b._imag}; }
  constexpr complex operator*(complex b) const {
    return {_real * b._real - _imag * b._imag, _real * b._imag + _imag * b._real};
  }
  constexpr complex operator/(complex z) const {
    const double a = _real, b = _imag, c = z._real, d = z._imag;
    if (sizeof(T) == 4) return complex((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d));
    if ((c < 0 ? -c : c) < (d < 0 ? -d : d)) {  // Smith's method.
      const double r = c / d;
      return complex((a * r + b) / (c * r + d), (b * r - a) / (c * r + d));
    }
    const double r = d / c;
    return complex((b * r + a) / (d * r + c), (b - a * r) / (d * r + c));
  }

  constexpr complex& operator+=(T b) { return *this = *this + b; }
  constexpr complex& operator-=(T b) { return *this = *this - b; }
  constexpr complex& operator*=(T b) { return *this = *this * b; }
  constexpr complex& operator/=(T b) { return *this = *this / b; }
  constexpr complex& operator+=(complex b) { return *this = *this + b; }
  constexpr complex& operator-=(complex b) { return *this = *this - b; }
  constexpr complex& operator*=(complex b) { return *this = *this * b; }
  constexpr complex& operator/=(complex b) { return *this = *this / b; }
  bool operator==(const complex&) const = default;
};

template <class T> constexpr T real(complex<T> z) { return z._real; }
template <class T> constexpr T imag(complex<T> z) { return z._imag; }
template <class T> constexpr T norm(complex<T> z) { return z._real * z._real + z._imag * z._imag; }
template <class T> constexpr complex<T> conj(complex<T> z) { return {z._real, -z._imag}; }
template <class T> T abs(complex<T> z) { return std::hypot(z._real, z._imag); }
template <class T> T arg(complex<T> z) { return std::atan2(z._imag, z._real); }
template <class T> complex<T> polar(T r, T angle = 0) { return {r * std::cos(angle), r * std::sin(angle)}; }
template <class T> complex<T> exp(complex<T> z) { return std::polar(std::exp(z._real), z._imag); }
// clang-format on

}  // namespace std
