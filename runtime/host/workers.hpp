// The threads that CPU scans run on.
#pragma once

#include <functional>
#include <memory>

namespace scanjit::runtime::host {

/// Starts threads only when first needed. Safe to call from many threads, and after `fork`.
class Workers {
 public:
  /// `threads` counts the caller; 0 means every core that the process may use.
  explicit Workers(int threads);
  ~Workers();

  [[nodiscard]] int threads() const;

  /// Calls `work` up to `copies` times at once, at least once on this thread, and returns when
  /// every call has. The calls share out the job themselves, and must not throw. Nor must
  /// `waiting`, which this thread calls every few milliseconds while only others are at work.
  void run(int copies, const std::function<void()>& work,
           const std::function<void()>& waiting = {});

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace scanjit::runtime::host
