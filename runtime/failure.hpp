// The one exception that the runtime throws.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace scanjit::runtime {

class Failure : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    Unavailable,  ///< No driver, device or NVRTC, or a build without CUDA.
    BadTarget,    ///< An architecture that the compiler does not know.
    OutOfMemory,
    Device,    ///< Any other error from the driver.
    Compiler,  ///< The compiler refused a unit; the message has its log.
  };

  Failure(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace scanjit::runtime
