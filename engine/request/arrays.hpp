// The scalars that an array-valued name, or that of a complex number, stands for.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "scanjit/analysis.hpp"

namespace scanjit::engine {

struct Element {
  std::size_t field;
  std::vector<std::size_t> index{};
  std::optional<bool> is_imaginary{};
};

struct Elements {
  Elements(std::span<const std::string_view> fields, std::string_view name);

  /// Of real or complex numbers.
  [[nodiscard]] std::size_t count() const;

  std::vector<Element> all{};  ///< Empty unless they fill an array.
  std::vector<std::size_t> shape{};
  bool is_complex = false;
};

}  // namespace scanjit::engine
