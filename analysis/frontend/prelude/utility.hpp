// The prelude's <utility>, <array> and <algorithm>. Comparisons are those of libstdc++, operand for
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

template <class A, class B>
struct pair {
  A first{};
  B second{};

  pair() = default;
  constexpr pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D>
  constexpr pair(const pair<C, D>& other) : first(other.first), second(other.second) {}

  bool operator==(const pair&) const = default;
  constexpr bool operator<(const pair& b) const {
    return first == b.first ? second < b.second : first < b.first;
  }
  constexpr bool operator<=(const pair& b) const {
    return first == b.first ? second <= b.second : first < b.first;
  }
  constexpr bool operator>(const pair& b) const { return b < *this; }
  constexpr bool operator>=(const pair& b) const { return b <= *this; }
};
template <class A, class B>
pair(A, B) -> pair<A, B>;
template <class A, class B>
constexpr pair<A, B> make_pair(A a, B b) {
  return {a, b};
}

template <class T, size_t N>
struct array {
  using value_type = T;
  T _[N];

  static constexpr size_t size() { return N; }
  constexpr T& operator[](size_t i) { return _[i]; }
  constexpr const T& operator[](size_t i) const { return _[i]; }
  constexpr T& at(size_t i) { return _[i]; }
  constexpr const T& at(size_t i) const { return _[i]; }
  constexpr T& front() { return _[0]; }
  constexpr const T& front() const { return _[0]; }
  constexpr T& back() { return _[N - 1]; }
  constexpr const T& back() const { return _[N - 1]; }
  constexpr T* begin() { return _; }
  constexpr const T* begin() const { return _; }
  constexpr T* end() { return _ + N; }
  constexpr const T* end() const { return _ + N; }
  constexpr void fill(T value) {
    for (T& element : _) element = value;
  }
  bool operator==(const array&) const = default;
};
template <class T, class... Rest>
array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <class T, size_t N>
constexpr size_t size(const T (&)[N]) {
  return N;
}
template <class T, size_t N>
constexpr size_t size(const array<T, N>&) {
  return N;
}

// What structured bindings need of an array.
template <class T>
struct tuple_size;
template <class T, size_t N>
struct tuple_size<array<T, N>> {
  static constexpr size_t value = N;
};
template <class T, size_t N>
struct tuple_size<const array<T, N>> : tuple_size<array<T, N>> {};
template <size_t I, class Array>
constexpr auto&& get(Array&& values) {
  return static_cast<Array&&>(values)._[I];
}
template <size_t I, class Array>
struct tuple_element {
  static Array& __object();
  using type = __remove_reference_t(decltype(__object()[I]));
};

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
