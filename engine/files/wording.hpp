// Pieces of messages.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace scanjit::files {

/// In quotes, shortened and without control characters, since the text may come from any file.
std::string quote(std::string_view text);
/// `'a', 'b'`, or `none`.
std::string quote_all(std::span<const std::string> names);
/// The one of `known` that `name` looks like a slip for, or else nothing.
std::string nearest(std::string_view name, std::span<const std::string> known);
/// `did you mean 'a'?` if there is a `nearest`; otherwise `it has 'a', 'b'.`
std::string alternatives(std::string_view name, std::span<const std::string> known);
/// `1 row`, `2 rows`.
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace scanjit::files
