// Barriers share a lock that `fork` takes for itself.
#include "runtime/fork_barrier.hpp"

#include <pthread.h>

#include <utility>

namespace scanjit::runtime {
namespace {

// Unlike `std::shared_mutex`, it does not let a stream of readers keep a writer waiting for ever.
constexpr pthread_rwlock_t kUnlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t lock = kUnlocked;
thread_local int depth = 0;

// The forking thread is itself behind a barrier if it is in a callback, such as an allocator.
void before_fork() {
  if (depth > 0) ::pthread_rwlock_unlock(&lock);
  ::pthread_rwlock_wrlock(&lock);
}

void in_parent() {
  ::pthread_rwlock_unlock(&lock);
  if (depth > 0) ::pthread_rwlock_rdlock(&lock);
}

void in_child() {
  lock = kUnlocked;  // Its owner and its waiters are threads of the parent.
  if (depth > 0) ::pthread_rwlock_rdlock(&lock);
}

[[maybe_unused]] const int registered = ::pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

ForkBarrier::ForkBarrier() {
  if (depth++ == 0) ::pthread_rwlock_rdlock(&lock);
}

ForkBarrier::~ForkBarrier() {
  if (--depth == 0) ::pthread_rwlock_unlock(&lock);
}

ForkGap::ForkGap() : depth_(std::exchange(depth, 0)) {
  if (depth_ > 0) ::pthread_rwlock_unlock(&lock);
}

ForkGap::~ForkGap() {
  if (depth_ > 0) ::pthread_rwlock_rdlock(&lock);
  depth = depth_;
}

}  // namespace scanjit::runtime
