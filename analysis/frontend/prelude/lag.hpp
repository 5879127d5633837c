// An input as it was `n` rows earlier in its segment. The fill widens an integer input, where that
// could not hold it.
// Needed by: lag
template <class T, class N>
T __lagged(T x, N n);
template <class T, class N>
bool __has_lag(T x, N n);

template <class T, class N, class Fill = T>
  requires(__is_arithmetic(T) && __is_arithmetic(N) && __is_arithmetic(Fill))
auto lag(T x, N n, Fill fill = Fill()) {
  if constexpr (__is_floating_point(T)) {
    return ::__has_lag(x, n) ? ::__lagged(x, n) : T(fill);
  } else if constexpr (__is_floating_point(Fill)) {
    return ::__has_lag(x, n) ? double(::__lagged(x, n)) : double(fill);
  } else {
    return ::__has_lag(x, n) ? ::__lagged(x, n) : fill;
  }
}
