// The prelude's `std::pair`.
// Needed by: pair minmax
namespace std {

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
template <class T>
constexpr pair<T, T> minmax(T a, T b) {
  return b < a ? pair(b, a) : pair(a, b);
}

}  // namespace std
