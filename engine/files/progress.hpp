// Tells a caller that wants to know how far long work has come.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace scanjit::files {

/// Starts to show an activity, until what it returns is dropped. A `total` of 0 is not known.
using Watcher = std::function<std::shared_ptr<void>(
    const std::string& activity, const std::atomic<std::size_t>& done, std::size_t total)>;

/// One activity, for as long as it lives. Only one may exist at a time for a watcher.
class Progress {
 public:
  Progress(const Watcher& watcher, const std::string& activity, std::size_t total = 0)
      : shown_(watcher ? watcher(activity, done_, total) : nullptr) {}

  void reach(std::size_t done) { done_.store(done, std::memory_order_relaxed); }

 private:
  std::atomic<std::size_t> done_ = 0;
  std::shared_ptr<void> shown_;
};

}  // namespace scanjit::files
