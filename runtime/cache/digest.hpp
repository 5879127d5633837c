// The hash that names a cache entry and checks its bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace scanjit::runtime::cache {

inline constexpr std::size_t kDigestLength = 64;

/// BLAKE3 in lower-case hexadecimal. Moving text from one part to the next changes it.
std::string digest(const std::vector<std::string_view>& parts);

}  // namespace scanjit::runtime::cache
