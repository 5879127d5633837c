// Dates and times, as ISO 8601 writes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace scanjit::files {

struct Time {
  std::int64_t seconds = 0;  ///< From 1970; in UTC if the time is `zoned`.
  std::int64_t nanoseconds = 0;
  bool zoned = false;
};

/// `2024-03`, `2024-03-09`, or that with `T` or a space and `14:05`, `14:05:59` or `14:05:59.25`,
/// and then perhaps `Z`, `+01`, `+0100` or `+01:00`.
std::optional<Time> parse_time(std::string_view text);

}  // namespace scanjit::files
