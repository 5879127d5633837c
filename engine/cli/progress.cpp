// Paints the progress line from a thread of its own, so that one long call shows it too.
#include "engine/cli/progress.hpp"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

namespace scanjit::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

const Clock::time_point kLaunched = Clock::now();

void paint(const std::stop_token& stop, const std::string& activity,
           const std::atomic<std::size_t>& done, std::size_t total) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  bool painted = false;
  while (!never.wait_for(lock, stop, 100ms, [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> elapsed = Clock::now() - kLaunched;
    if (elapsed < 500ms) continue;
    std::fprintf(stderr, "\r\033[K[%.0f s] %s", elapsed.count(), activity.c_str());
    if (total > 0) std::fprintf(stderr, ": %zu%%", 100 * done / total);
    painted = true;
  }
  if (painted) std::fputs("\r\033[K", stderr);
}

}  // namespace

std::shared_ptr<void> on_terminal(const std::string& activity, const std::atomic<std::size_t>& done,
                                  std::size_t total) {
  if (isatty(STDERR_FILENO) == 0) return nullptr;
  return std::make_shared<std::jthread>(paint, activity, std::cref(done), total);
}

}  // namespace scanjit::cli
