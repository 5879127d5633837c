// The way out of a kernel whose run has been cancelled.
#pragma once

#include <csetjmp>

#include "engine/core/cancellation.hpp"
#include "templates/cpu/checkpoint.hpp"

namespace scanjit::engine {

/// One thread's. Generated code has no tables to unwind by, so this jumps where C++ would throw.
class Escape : kernel::Checkpoint {
 public:
  explicit Escape(Cancellation& cancellation)
      : Checkpoint{.reach = leave_if_cancelled}, cancellation_(cancellation) {}

  /// Calls `entry` with a problem that leads here, and returns when that has ended or been left.
  void run(kernel::Problem problem, const auto& entry) {
    problem.checkpoint = this;
    if (setjmp(start_) == 0) entry(problem);
  }

 private:
  static void leave_if_cancelled(Checkpoint& checkpoint) {
    auto& self = static_cast<Escape&>(checkpoint);
    if (self.cancellation_.poll()) std::longjmp(self.start_, 1);
  }

  Cancellation& cancellation_;
  std::jmp_buf start_;
};

}  // namespace scanjit::engine
