// Pieces of the command's messages.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace scanjit::cli {

/// In quotes, shortened and without control characters, since the text may come from any file.
std::string quote(std::string_view text);
/// `'a', 'b'`, or `none`.
std::string quote_all(std::span<const std::string> names);
/// `1 row`, `2 rows`.
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace scanjit::cli
