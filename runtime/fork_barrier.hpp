// Keeps `fork` from copying the process in the middle of a call, when another thread may hold a
// lock of ours, of Clang's or of the loader's that the child could never take.
#pragma once

namespace scanjit::runtime {

/// A `fork` on any other thread waits until this is destroyed. Barriers may nest on one thread, but
/// a thread that holds one must not wait for another thread to make one.
class ForkBarrier {
 public:
  ForkBarrier();
  ~ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
};

/// Lifts this thread's barriers while it lives. The thread must hold no lock.
class ForkGap {
 public:
  ForkGap();
  ~ForkGap();
  ForkGap(const ForkGap&) = delete;
  ForkGap& operator=(const ForkGap&) = delete;

 private:
  int depth_;
};

}  // namespace scanjit::runtime
