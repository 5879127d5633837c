// Asks a request's `cancelled` from time to time, and tells the other threads of the run.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <thread>

namespace scanjit::engine {

/// Serves one run, and is made by the thread that calls it.
class Cancellation {
 public:
  /// `cancelled` must outlive it.
  explicit Cancellation(const std::function<bool()>& cancelled) : cancelled_(cancelled) {}

  /// Whether the run is to end. Any thread may call this, but only the caller's ever asks.
  bool poll() noexcept;
  /// For the caller's thread: polls, and throws the error `cancelled` if the run is to end.
  void check();

 private:
  using Clock = std::chrono::steady_clock;

  bool ask() noexcept;

  const std::function<bool()>& cancelled_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::optional<Clock::time_point> due_;
  std::exception_ptr thrown_;
  std::atomic<bool> ended_ = false;
};

/// Calls `visit` with each index below `count`, and checks `cancellation`, which may be null,
/// between blocks of them.
template <class Visit>
void for_each_index(std::int64_t count, Cancellation* cancellation, Visit visit) {
  constexpr std::int64_t kBlock = 1 << 16;
  for (std::int64_t begin = 0; begin < count; begin += kBlock) {
    if (begin > 0 && cancellation != nullptr) cancellation->check();
    const std::int64_t end = std::min(begin + kBlock, count);
    for (std::int64_t index = begin; index < end; ++index) visit(index);
  }
}

}  // namespace scanjit::engine
