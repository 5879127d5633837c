// Asks a request's `cancelled` from time to time, and tells the other threads of the run.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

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
[[gnu::always_inline, gnu::flatten]] inline void for_each_index(std::int64_t count,
                                                                Cancellation* cancellation,
                                                                Visit visit) {
  constexpr std::int64_t kBlock = 1 << 16;
  for (std::int64_t begin = 0; begin < count; begin += kBlock) {
    if (begin > 0 && cancellation != nullptr) cancellation->check();
    const std::int64_t end = std::min(begin + kBlock, count);
    for (std::int64_t index = begin; index < end; ++index) visit(index);
  }
}

/// Grows `values` in the same way, since fresh pages can take a second for each gigabyte.
template <class T>
void resize(std::vector<T>& values, std::size_t size, Cancellation* cancellation) {
  constexpr std::size_t kBlock = 1 << 20;
  values.reserve(size);
  while (values.size() + kBlock < size) {
    values.resize(values.size() + kBlock);
    if (cancellation != nullptr) cancellation->check();
  }
  values.resize(size);
}

}  // namespace scanjit::engine
