// A thread's rounding mode or flush-to-zero flag must not decide a result.
#pragma once

#include <cfenv>

namespace scanjit::runtime::host {

/// While it lives, this thread has the default floating-point environment.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace scanjit::runtime::host
