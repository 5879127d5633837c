// Lends LLVM's thread pool to a caller that works beside it.
#include "runtime/host/workers.hpp"

#include <llvm/Support/ThreadPool.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "runtime/host/arithmetic.hpp"

namespace scanjit::runtime::host {
namespace {

void call_with_default_arithmetic(const std::function<void()>& work) {
  const DefaultArithmetic arithmetic;
  work();
}

/// Work that helpers may join until it is closed. The caller so never waits for a helper that is
/// still waking up, or busy with another caller's job.
class Job {
 public:
  explicit Job(const std::function<void()>& work) : work_(&work) {}

  void help() {
    std::unique_lock lock(mutex_);
    if (!open_) return;
    ++helping_;
    lock.unlock();
    call_with_default_arithmetic(*work_);
    lock.lock();
    if (--helping_ == 0) idle_.notify_one();
  }

  void close(const std::function<void()>& waiting) {
    constexpr std::chrono::milliseconds kNap(10);
    std::unique_lock lock(mutex_);
    open_ = false;
    while (!idle_.wait_for(lock, kNap, [&] { return helping_ == 0; })) {
      lock.unlock();
      if (waiting) waiting();
      lock.lock();
    }
  }

 private:
  const std::function<void()>* work_;
  std::mutex mutex_;
  std::condition_variable idle_;
  bool open_ = true;
  int helping_ = 0;
};

struct Helpers {
  explicit Helpers(int count) : pool(llvm::hardware_concurrency(count)) {}

  pid_t process = ::getpid();
  llvm::StdThreadPool pool;
};

}  // namespace

/// A forked child has none of its parent's threads. It abandons their pool, which it could neither
/// use nor join, and takes no lock that one of them might have held.
struct Workers::Pool {
  explicit Pool(int count) : threads(count) {}
  ~Pool() {
    if (is_usable(helpers)) delete helpers.load();
  }

  static bool is_usable(const Helpers* helpers) {
    return helpers != nullptr && helpers->process == ::getpid();
  }

  llvm::StdThreadPool& of_this_process() {
    Helpers* current = helpers;
    if (is_usable(current)) return current->pool;
    auto fresh = std::make_unique<Helpers>(threads - 1);
    return helpers.compare_exchange_strong(current, fresh.get()) ? fresh.release()->pool
                                                                 : current->pool;
  }

  int threads;
  std::atomic<Helpers*> helpers = nullptr;
};

Workers::Workers(int threads)
    : pool_(std::make_unique<Pool>(
          llvm::hardware_concurrency(std::max(threads, 0)).compute_thread_count())) {}

Workers::~Workers() = default;

int Workers::threads() const { return pool_->threads; }

void Workers::run(int copies, const std::function<void()>& work,
                  const std::function<void()>& waiting) {
  const int helpers = std::min(copies, threads()) - 1;
  if (helpers <= 0) {
    call_with_default_arithmetic(work);
    return;
  }
  const auto job = std::make_shared<Job>(work);
  llvm::StdThreadPool& pool = pool_->of_this_process();
  for (int helper = 0; helper < helpers; ++helper) pool.async([job] { job->help(); });
  call_with_default_arithmetic(work);
  job->close(waiting);
}

}  // namespace scanjit::runtime::host
