// The ways in which reading and writing fail.
#pragma once

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "scanjit/error.hpp"

namespace scanjit::files {

/// Refuses data, or an option that does not suit the operator.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(Error::Kind::Argument, "data",
              fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Refuses a path or an option that would be wrong whatever the data.
[[noreturn]] inline void refuse_usage(std::string message) {
  throw Error(Error::Kind::Argument, "usage", std::move(message));
}

/// Reports the failure that `errno` describes.
[[noreturn]] inline void cannot_write(const std::string& name) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + name);
}

}  // namespace scanjit::files
