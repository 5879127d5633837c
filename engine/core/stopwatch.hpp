// Wall time, for the figures in `Stats` and `Analysis`.
#pragma once

#include <chrono>

namespace scanjit::engine {

class Stopwatch {
 public:
  [[nodiscard]] double ms() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace scanjit::engine
