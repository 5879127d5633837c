// What makes key columns acceptable.
#pragma once

#include <cstddef>

#include "scanjit/keys.hpp"

namespace scanjit::engine {

/// Refuses columns that cannot be read as one table's keys, and returns its number of rows.
std::size_t check_keys(const KeyColumns& keys);

}  // namespace scanjit::engine
