// The prelude's <utility> and <algorithm>. Comparisons are those of libstdc++, operand for
// operand, because they decide what NaN and ties do.
namespace std {

template <class T>
constexpr __remove_reference_t(T)&& move(T&& value) {
  return static_cast<__remove_reference_t(T)&&>(value);
}
template <class T>
constexpr T&& forward(__remove_reference_t(T)& value) {
  return static_cast<T&&>(value);
}
template <class T, class U = T>
constexpr T exchange(T& object, U&& value) {
  T old = object;
  object = value;
  return old;
}
template <class T>
constexpr void swap(T& a, T& b) {
  b = std::exchange(a, b);
}

template <class T>
struct initializer_list {
  const T* _begin;
  const T* _end;
  constexpr const T* begin() const { return _begin; }
  constexpr const T* end() const { return _end; }
};

template <class T, size_t N>
constexpr size_t size(const T (&)[N]) {
  return N;
}
template <class T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class T, class Less>
constexpr const T& min(const T& a, const T& b, Less less) {
  return less(b, a) ? b : a;
}
template <class T, class Less>
constexpr const T& max(const T& a, const T& b, Less less) {
  return less(a, b) ? b : a;
}
template <class T, size_t N>
constexpr T min(const T (&values)[N]) {
  T least = values[0];
  for (size_t i = 1; i < N; ++i) least = std::min(least, values[i]);
  return least;
}
template <class T, size_t N>
constexpr T max(const T (&values)[N]) {
  T most = values[0];
  for (size_t i = 1; i < N; ++i) most = std::max(most, values[i]);
  return most;
}
template <class T>
constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return std::min(std::max(value, low), high);
}

}  // namespace std
