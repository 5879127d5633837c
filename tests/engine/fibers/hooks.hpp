// The calls from a kernel that runs on fibers to their scheduler.
#pragma once

namespace scanjit::test {

struct Place {
  int thread;
  int threads;
  long block;
  long blocks;
};

struct Hooks {
  const Place* (*place)();
  /// Lets any other thread of any running block go on.
  void (*yield)();
  void (*sync_block)();
  /// Waits for the warp, and returns the word that each lane gave.
  const unsigned* (*exchange)(unsigned word);
  /// The block's memory for `key`, full of rubbish at first. A null key is its dynamic memory.
  void* (*shared)(const void* key, unsigned long bytes);
  /// Happens at some time before `await_copies` completes its stage.
  void (*copy_async)(void* to, const void* from, unsigned long bytes);
  /// Ends a stage of copies, and completes all but the last so many.
  void (*await_copies)(int left);
};

}  // namespace scanjit::test
