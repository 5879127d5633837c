// An array in Arrow's layout, which every export of it shares.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "scanjit/array.hpp"

namespace scanjit::engine::arrow {

struct Export {
  std::string name;
  std::string format;
  std::size_t rows = 0;
  std::size_t nulls = 0;
  std::vector<const void*> buffers{};  ///< The first is the validity bitmap, or null.
  std::vector<std::shared_ptr<const Export>> children{};

  /// These two keep the buffers alive.
  std::vector<Array> memory{};
  std::shared_ptr<const void> owner{};
};

}  // namespace scanjit::engine::arrow
