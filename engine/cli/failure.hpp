// The ways in which the command fails, beside the library's own errors.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "scanjit/error.hpp"

namespace scanjit::cli {

/// The command line is wrong, whatever the operator and the data are.
class BadUsage : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Refuses data, or an option that does not suit the operator.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(Error::Kind::Argument, "data",
              fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Reports the failure that `errno` describes.
[[noreturn]] inline void cannot_write(const std::string& name) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + name);
}

}  // namespace scanjit::cli
