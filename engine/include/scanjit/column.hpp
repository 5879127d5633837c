// Views of the caller's memory, on the host or on a GPU. They own nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>

#include "scanjit/types.hpp"

namespace scanjit {

/// `size` values of one type, `stride` elements apart. The stride may be negative, and for an input
/// zero. `Memory` is `const void` or `void`.
template <class Memory>
class BasicColumn {
 public:
  BasicColumn() = default;
  BasicColumn(Type type, Memory* data, std::size_t size, std::ptrdiff_t stride = 1)
      : type_(type), data_(data), size_(size), stride_(stride) {}

  template <class T>
    requires Element<std::remove_const_t<T>> && std::is_convertible_v<T*, Memory*>
  BasicColumn(T* data, std::size_t size, std::ptrdiff_t stride = 1)
      : BasicColumn(type_of<std::remove_const_t<T>>, data, size, stride) {}

  /// From a `std::vector`, `std::span`, array or the like.
  template <std::ranges::contiguous_range Range>
    requires Element<std::ranges::range_value_t<Range>> &&
             std::is_convertible_v<decltype(std::ranges::data(std::declval<Range&>())), Memory*>
  BasicColumn(Range&& values)  // NOLINT(bugprone-forwarding-reference-overload)
      : BasicColumn(std::ranges::data(values), std::ranges::size(values)) {}

  /// A mutable column can be read.
  template <class Other>
    requires std::is_const_v<Memory> && std::is_same_v<Other, void>
  BasicColumn(const BasicColumn<Other>& other)
      : BasicColumn(other.type(), other.data(), other.size(), other.stride()) {}

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] Memory* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::ptrdiff_t stride() const { return stride_; }

 private:
  Type type_ = Type::Bool;
  Memory* data_ = nullptr;
  std::size_t size_ = 0;
  std::ptrdiff_t stride_ = 1;
};

using Column = BasicColumn<const void>;
using MutableColumn = BasicColumn<void>;

/// Which rows of a column are null, as in Arrow: row `i` is if bit `offset + i` is 0, counting from
/// the lowest bit of each byte. With no bits, none is. They are on the column's device.
struct Validity {
  const std::uint8_t* bits = nullptr;
  std::size_t offset = 0;
};

}  // namespace scanjit
