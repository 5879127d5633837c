// Times and durations are 64-bit counts of ticks. This turns a duration in words into such a count.
#pragma once

#include <cstdint>
#include <string_view>

#include "scanjit/api.hpp"

namespace scanjit {

/// The width of a `Window` for a duration such as `30min`, `1.5s` or `1h 30m`, on a column whose
/// ticks are of `unit`: `ns`, `us`, `ms`, `s`, `m`, `h`, `D` or `W`, as NumPy names them. Part of a
/// tick counts as a whole one, which keeps the same rows. Throws `Error`, with the code `window`.
SCANJIT_API std::int64_t ticks_in(std::string_view duration, std::string_view unit);

}  // namespace scanjit
