// A thread's rounding mode or flush-to-zero flag must not decide a result.
#pragma once

#include <cfenv>

namespace scanjit::runtime::host {

/// While it lives, this thread has the default floating-point modes, and the flags that it raises
/// are cleared afterwards. Swapping the whole environment would be a tenth of a small run.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    ::fegetmode(&callers_modes_);
    ::fesetmode(FE_DFL_MODE);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() {
    if (const int raised = std::fetestexcept(FE_ALL_EXCEPT & ~callers_flags_))
      std::feclearexcept(raised);
    ::fesetmode(&callers_modes_);
  }

 private:
  int callers_flags_ = std::fetestexcept(FE_ALL_EXCEPT);
  ::femode_t callers_modes_{};
};

}  // namespace scanjit::runtime::host
