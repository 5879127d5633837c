// The last limit on a parse, for work inside Clang that nothing else can count.
#pragma once

#include <chrono>
#include <ctime>

#include "analysis/frontend/limits.hpp"

namespace scanjit::analysis::frontend {

/// Counts this thread's processor time, so that a busy machine refuses no more than an idle one.
class Deadline {
 public:
  static constexpr const char* kAdvice =
      "the operator takes too long to compile; compute less in constant expressions and templates";

  /// The steady clock is much the cheaper to read, and never the slower of the two.
  [[nodiscard]] bool has_passed() const {
    return std::chrono::steady_clock::now() - started_ > kMaxParseTime &&
           thread_time() - spent_before_ > kMaxParseTime;
  }

 private:
  static std::chrono::nanoseconds thread_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds spent_before_ = thread_time();
};

}  // namespace scanjit::analysis::frontend
