// The prelude's <array>.
// Needed by: array
namespace std {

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

}  // namespace std
