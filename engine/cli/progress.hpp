// Shows on a terminal what a long run is doing.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <thread>

namespace scanjit::cli {

/// A line on standard error for as long as it lives, once the command has run for half a second.
/// Only one may exist at a time, and nothing else may be printed meanwhile.
class Progress {
 public:
  /// With no `total` it shows the time so far. With no `activity` it shows nothing.
  explicit Progress(std::string activity, std::size_t total = 0);

  void reach(std::size_t done) { done_.store(done, std::memory_order_relaxed); }

 private:
  std::atomic<std::size_t> done_ = 0;
  std::jthread painter_;
};

}  // namespace scanjit::cli
