// Shapes and strides, and the matching of names.
#include "engine/request/operand.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/arrays.hpp"

namespace scanjit::engine {
namespace {

std::int64_t product(std::size_t a, std::size_t b) {
  if (a > kMaxRows || b > kMaxRows || (a != 0 && b > kMaxRows / a))
    refuse("segments", "the array's shape or strides are too large");
  return static_cast<std::int64_t>(a * b);
}

std::size_t magnitude(std::int64_t stride) {
  return stride < 0 ? 0 - static_cast<std::size_t>(stride) : stride;
}

// How far the lowest element lies before the one whose indices are all 0.
std::int64_t reach_back(const Shape& shape, std::span<const std::int64_t> strides) {
  std::int64_t back = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (strides[i] < 0 && shape[i] > 0) back += product(shape[i] - 1, magnitude(strides[i]));
  }
  return back;
}

Operand operand_of(Type type, Strided array) {
  std::int64_t period = 0;
  for (std::size_t i = 0; i < array.shape.size(); ++i) {
    if (array.shape[i] > 1) period = std::gcd(period, array.strides[i]);
  }
  period = std::max<std::int64_t>(period, 1);
  const Column whole = column_holding(type, array);
  const Column holder(type, whole.data(), (whole.size() + period - 1) / period, period);
  return {.column = holder, .array = std::move(array)};
}

// A complex array is that of its real parts.
Strided array_of(const Given& given, const Label& label, bool is_written) {
  const auto& [shape, strides, is_complex] = given.dimensions;
  if (!strides.empty() && strides.size() != shape.size()) {
    refuse("column-length", "{} has {} dimensions, so it cannot have {} strides", label.text(),
           shape.size(), strides.size());
  }
  const int parts = is_complex ? 2 : 1;
  Strided array{.shape = shape.empty() ? Shape{given.column.size() / parts} : shape};
  array.strides = strides.empty() ? dense_strides(array.shape)
                                  : std::vector<std::int64_t>(strides.begin(), strides.end());
  const std::int64_t rows = extent_of(array.shape, array.strides, is_written) * parts;
  const auto size = static_cast<std::int64_t>(std::min(given.column.size(), kMaxRows));
  if (strides.empty() ? rows != size : rows > size) {
    refuse("column-length", "{} takes {} rows for the shape {}, but has {}", label.text(), rows,
           to_string(array.shape), given.column.size());
  }
  static_cast<void>(product(size, magnitude(given.column.stride())));
  const std::int64_t step = given.column.stride() * parts;
  array.first =
      moved(given.column.data(), rows > 0 ? reach_back(array.shape, array.strides) * step : 0,
            given.column.type());
  for (std::size_t i = 0; i < array.shape.size(); ++i)
    array.strides[i] = array.shape[i] > 1 && rows > 0 ? array.strides[i] * step : 0;
  return array;
}

class Matcher {
 public:
  Matcher(std::span<const std::string_view> names, std::string_view kind, bool are_written)
      : names_(names), kind_(kind), are_written_(are_written), matched_(names.size()) {}

  void add(const Given& given, std::size_t entry) {
    auto name = std::ranges::find(names_, given.name);
    if (name == names_.end()) return add_elements(given, entry);
    while (matched_[name - names_.begin()]) {
      name = std::find(name + 1, names_.end(), given.name);
      if (name == names_.end())
        refuse("duplicate-name", "{} '{}' is given twice", kind_, given.name);
    }
    const auto& [shape, strides, is_complex] = given.dimensions;
    if (is_complex) refuse_complex(given);
    std::optional<Operand>& operand = matched_[name - names_.begin()];
    if (given.scalar != nullptr) {
      operand = Operand{.scalar = *given.scalar};
    } else if (shape.empty() && strides.empty()) {
      operand = Operand{.column = given.column};
    } else {
      operand = operand_of(given.column.type(), array_of(given, label_of(given), are_written_));
    }
    operand->entry = entry;
  }

  std::vector<std::optional<Operand>> matched() && { return std::move(matched_); }

 private:
  [[nodiscard]] Label label_of(const Given& given) const { return {kind_, given.name}; }

  [[noreturn]] void refuse_complex(const Given& given) const {
    refuse("column-type", "{} is complex, but the operator's is not a std::complex",
           label_of(given).text());
  }

  [[noreturn]] void refuse_unknown(const Given& given) const {
    std::string known;
    for (const std::string_view name : names_)
      known += fmt::format("{}'{}'", known.empty() ? "" : ", ", name);
    refuse("unknown-name", "the operator has no {} '{}'; it has {}", kind_, given.name,
           known.empty() ? "none" : known);
  }

  void add_elements(const Given& given, std::size_t entry) {
    const Elements elements(names_, given.name);
    if (elements.all.empty()) refuse_unknown(given);
    const bool is_complex = given.dimensions.is_complex;
    if (is_complex && !elements.is_complex) refuse_complex(given);
    if (are_written_ && elements.is_complex && !is_complex)
      refuse("column-type", "{} is a std::complex, so it needs a complex array",
             label_of(given).text());

    const Strided whole = given.scalar != nullptr ? Strided{} : with_elements(given, elements);
    const std::size_t leading =
        whole.shape.size() - std::min(whole.shape.size(), elements.shape.size());
    for (const auto& [field, index, is_imaginary] : elements.all) {
      if (matched_[field]) refuse("duplicate-name", "{} '{}' is given twice", kind_, names_[field]);
      if (is_imaginary == true && !is_complex) {
        matched_[field] = Operand{.scalar = Scalar(0)};
      } else if (given.scalar != nullptr) {
        matched_[field] = Operand{.scalar = *given.scalar};
      } else {
        std::int64_t offset = is_imaginary == true ? given.column.stride() : 0;
        for (std::size_t axis = 0; axis < index.size(); ++axis)
          offset += static_cast<std::int64_t>(index[axis]) * whole.strides[leading + axis];
        Strided own = whole;
        own.first = moved(whole.first, offset, given.column.type());
        own.shape.resize(leading);
        own.strides.resize(leading);
        matched_[field] = operand_of(given.column.type(), std::move(own));
        matched_[field]->entry = entry;
      }
    }
  }

  // The given array, whose last dimensions are those of the elements.
  [[nodiscard]] Strided with_elements(const Given& given, const Elements& elements) const {
    Strided array = array_of(given, label_of(given), are_written_);
    if (given.dimensions.shape.empty() && array.shape[0] == elements.count())
      return {array.first, elements.shape, dense_strides(elements.shape, array.strides[0])};
    const auto last = [&](const Shape& shape) {
      return shape | std::views::reverse | std::views::take(elements.shape.size());
    };
    if (!std::ranges::equal(last(array.shape), last(elements.shape))) {
      refuse("column-length", "{} has the shape {}, which does not end in that of its elements, {}",
             label_of(given).text(), to_string(array.shape), to_string(elements.shape));
    }
    return array;
  }

  std::span<const std::string_view> names_;
  std::string_view kind_;
  bool are_written_;
  std::vector<std::optional<Operand>> matched_;
};

}  // namespace

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::optional<std::vector<std::int64_t>> Strided::broadcast(const Shape& whole,
                                                            bool is_written) const {
  std::vector<std::int64_t> over(whole.size());
  for (std::size_t back = 1; back <= std::max(shape.size(), whole.size()); ++back) {
    const std::size_t own = back <= shape.size() ? shape[shape.size() - back] : 1;
    const std::size_t wanted = back <= whole.size() ? whole[whole.size() - back] : 1;
    if (own != wanted && (own != 1 || is_written)) return std::nullopt;
    if (own > 1) over[whole.size() - back] = strides[shape.size() - back];
  }
  return over;
}

const void* moved(const void* pointer, std::int64_t elements, Type type) {
  if (pointer == nullptr) return nullptr;
  return static_cast<const char*>(pointer) + elements * static_cast<std::int64_t>(size_of(type));
}

Column column_holding(Type type, const Strided& array) {
  return {type, moved(array.first, -reach_back(array.shape, array.strides), type),
          static_cast<std::size_t>(extent_of(array.shape, array.strides, false))};
}

std::vector<std::int64_t> dense_strides(const Shape& shape, std::int64_t stride) {
  std::vector<std::int64_t> strides(shape.size());
  std::int64_t count = 1;
  for (std::size_t i = shape.size(); i-- > 0;) {
    strides[i] = product(count, magnitude(stride)) * (stride < 0 ? -1 : 1);
    count = product(count, std::max<std::size_t>(shape[i], 1));
  }
  return strides;
}

std::int64_t extent_of(const Shape& shape, std::span<const std::int64_t> strides,
                       bool must_differ) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  std::int64_t extent = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    std::int64_t within = 1;  // The extent of the axes that have smaller strides.
    for (std::size_t j = 0; j < shape.size(); ++j) {
      if (std::pair(magnitude(strides[j]), j) < std::pair(magnitude(strides[i]), i))
        within += product(shape[j] - 1, magnitude(strides[j]));
    }
    if (must_differ && shape[i] > 1 && std::cmp_less(magnitude(strides[i]), within))
      refuse("overlap", "with those strides, the array's axes overlap in memory");
    extent += product(shape[i] - 1, magnitude(strides[i]));
  }
  return extent;
}

std::vector<std::optional<Operand>> match_operands(std::span<const std::string_view> names,
                                                   std::span<const Given> given,
                                                   std::string_view kind, bool are_written) {
  Matcher matcher(names, kind, are_written);
  for (const Given& each : given) matcher.add(each, &each - given.data());
  return std::move(matcher).matched();
}

}  // namespace scanjit::engine
