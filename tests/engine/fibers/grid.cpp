// The scheduler picks any runnable fiber at random, so a missing barrier shows as a wrong result.
#include "tests/engine/fibers/grid.hpp"

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <stdexcept>
#include <vector>

namespace scanjit::test {
namespace {

using Context = boost::context::fiber;

struct Thread;

struct Barrier {
  std::vector<Thread*> waiting;
};

struct Warp {
  Barrier barrier;
  // Lanes may be one exchange apart, so exchanges take turns with two buffers.
  std::array<std::array<unsigned, 32>, 2> words{};
};

struct Block;

struct Thread {
  struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
  };

  Place place{};
  Block* block = nullptr;
  Context context;
  Context scheduler;
  unsigned exchanges = 0;
  std::deque<std::vector<Copy>> stages{1};  // Copies are added to the last.
};

struct Block {
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  Barrier barrier;
  std::map<const void*, std::vector<std::max_align_t>> memory;
  std::size_t finished = 0;
};

struct Scheduler {
  std::vector<Thread*> runnable;
  Thread* current = nullptr;
  int shared_bytes = 0;
} scheduler;

void suspend() {
  Thread& self = *scheduler.current;
  self.scheduler = std::move(self.scheduler).resume();
}

void yield() {
  scheduler.runnable.push_back(scheduler.current);
  suspend();
}

void arrive(Barrier& barrier, std::size_t expected) {
  barrier.waiting.push_back(scheduler.current);
  if (barrier.waiting.size() == expected) {
    scheduler.runnable.insert(scheduler.runnable.end(), barrier.waiting.begin(),
                              barrier.waiting.end());
    barrier.waiting.clear();
  }
  suspend();
}

const unsigned* exchange(unsigned word) {
  Thread& self = *scheduler.current;
  Warp& warp = self.block->warps[self.place.thread / 32];
  auto& words = warp.words[self.exchanges++ % 2];
  words[self.place.thread % 32] = word;
  arrive(warp.barrier, 32);
  return words.data();
}

void* shared(const void* key, std::size_t bytes) {
  auto& memory = scheduler.current->block->memory[key];
  if (memory.empty()) {
    memory.resize((key != nullptr ? bytes : scheduler.shared_bytes) / sizeof(std::max_align_t) + 1);
    std::memset(memory.data(), 0xa5, memory.size() * sizeof(std::max_align_t));
  }
  return memory.data();
}

void await_copies(int left) {
  auto& stages = scheduler.current->stages;
  for (; std::ssize(stages) > left; stages.pop_front()) {
    for (const auto& [to, from, bytes] : stages.front()) std::memcpy(to, from, bytes);
  }
  stages.emplace_back();
}

}  // namespace

Hooks fiber_hooks() {
  return {.place = []() -> const Place* { return &scheduler.current->place; },
          .yield = yield,
          .sync_block =
              [] {
                arrive(scheduler.current->block->barrier, scheduler.current->block->threads.size());
              },
          .exchange = exchange,
          .shared = shared,
          .copy_async =
              [](void* to, const void* from, std::size_t bytes) {
                scheduler.current->stages.back().push_back({to, from, bytes});
              },
          .await_copies = await_copies};
}

void run_grid(unsigned blocks, unsigned threads, int shared_bytes, std::uint32_t seed,
              const std::function<void()>& kernel) {
  constexpr std::size_t kStackBytes = 32 << 10;
  constexpr long kMaxSwitches = 500'000'000;
  static const boost::context::pooled_fixedsize_stack stacks(kStackBytes);
  std::minstd_rand random(seed);
  // Sometimes few blocks are resident, and sometimes more than two groups of tiles.
  const std::size_t resident = std::array{1, 3, 8, 70}[seed % 4];
  scheduler = {.shared_bytes = shared_bytes};

  std::list<Block> running;
  const auto start = [&](unsigned index) {
    Block& block = running.emplace_back(
        Block{.threads = std::vector<Thread>(threads), .warps = std::vector<Warp>(threads / 32)});
    for (int i = 0; Thread & thread : block.threads) {
      thread.place = {i++, static_cast<int>(threads), index, blocks};
      thread.block = &block;
      thread.context = Context(std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks),
                               [&](Context&& caller) {
                                 thread.scheduler = std::move(caller);
                                 kernel();
                                 return std::move(thread.scheduler);
                               });
      scheduler.runnable.push_back(&thread);
    }
  };

  // Blocks start last first, which a kernel that relies on their order does not survive.
  unsigned unstarted = blocks;
  for (long switches = 0; unstarted > 0 || !running.empty(); ++switches) {
    while (unstarted > 0 && running.size() < resident) start(--unstarted);
    auto& runnable = scheduler.runnable;
    if (runnable.empty() || switches > kMaxSwitches)
      throw std::runtime_error("the kernel deadlocked");
    std::swap(runnable[random() % runnable.size()], runnable.back());
    Thread& thread = *(scheduler.current = runnable.back());
    runnable.pop_back();
    thread.context = std::move(thread.context).resume();
    if (!thread.context && ++thread.block->finished == threads) {
      running.remove_if([](const Block& block) { return block.finished == block.threads.size(); });
    }
  }
}

}  // namespace scanjit::test
