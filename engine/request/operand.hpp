// What a request gives for one of an operator's scalars, once array-valued names are taken apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/request/columns.hpp"
#include "scanjit/request.hpp"

namespace scanjit::engine {

using Shape = std::vector<std::size_t>;

/// As Python writes a tuple: `(8, 3)`.
std::string to_string(const Shape& shape);

/// An array in memory, whose strides are in elements.
struct Strided {
  const void* first = nullptr;  ///< The element whose indices are all 0.
  Shape shape{};
  std::vector<std::int64_t> strides{};

  /// Its strides over `whole`, by NumPy's rule. None if it does not fit, or would have to repeat an
  /// element although it `is_written`.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> broadcast(const Shape& whole,
                                                                   bool is_written) const;
};

/// So many elements further on. Null stays null.
const void* moved(const void* pointer, std::int64_t elements, Type type);

/// The least dense column that has every element.
Column column_holding(Type type, const Strided& array);

/// The strides of C order, for elements that are `stride` apart.
std::vector<std::int64_t> dense_strides(const Shape& shape, std::int64_t stride = 1);

/// From the first element to just past the last. Throws `Error` if any two `must_differ` and do
/// not.
std::int64_t extent_of(const Shape& shape, std::span<const std::int64_t> strides, bool must_differ);

struct Operand {
  std::optional<Scalar> scalar{};
  Column column{};  ///< As it was given, or the least that holds every element of `array`.
  std::optional<Strided> array{};
  std::size_t entry = 0;  ///< Which of those that were given it comes from.
};

/// One of a request's inputs, outputs or settings.
struct Given {
  const std::string& name;
  const Scalar* scalar;
  Column column;
  const Dimensions& dimensions;
};

/// For each of the names, what is given for it, if anything. Where two names are the same, entries
/// go to them in order. An entry may also stand for the elements of an array, or the parts of a
/// complex number, whose names begin with its own.
std::vector<std::optional<Operand>> match_operands(std::span<const std::string_view> names,
                                                   std::span<const Given> given,
                                                   std::string_view kind, bool are_written);

}  // namespace scanjit::engine
