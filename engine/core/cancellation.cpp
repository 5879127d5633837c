// Goes by the clock, so that a short run never asks.
#include "engine/core/cancellation.hpp"

#include "runtime/fork_barrier.hpp"
#include "runtime/host/arithmetic.hpp"
#include "scanjit/error.hpp"

namespace scanjit::engine {

bool Cancellation::poll() noexcept {
  // An answer may take milliseconds, as when Python has to wait for its lock.
  constexpr std::chrono::milliseconds kInterval(100);
  if (ended_.load(std::memory_order_relaxed)) return true;
  if (std::this_thread::get_id() != caller_) return false;
  const Clock::time_point now = Clock::now();
  if (!due_) due_ = now + kInterval;
  if (now < *due_) return false;
  ended_ = ask();
  due_ = Clock::now() + kInterval;
  return ended_;
}

bool Cancellation::ask() noexcept {
  // It may want a lock that a forking thread holds, as Python's does.
  const runtime::ForkGap gap;
  const runtime::host::DefaultArithmetic arithmetic;
  try {
    return cancelled_();
  } catch (...) {
    thrown_ = std::current_exception();
    return true;
  }
}

void Cancellation::check() {
  if (!poll()) return;
  const auto error = [] {
    return Error(Error::Kind::System, "cancelled", "the run was cancelled");
  };
  if (!thrown_) throw error();
  try {
    std::rethrow_exception(thrown_);
  } catch (...) {
    std::throw_with_nested(error());
  }
}

}  // namespace scanjit::engine
