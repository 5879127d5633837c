// A free list of pinned blocks whose sizes are powers of two.
#include "runtime/cuda/staging.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>

#include "runtime/cuda/driver.hpp"

namespace scanjit::runtime::cuda {

std::shared_ptr<const void> Staging::snapshot(const void* from, std::size_t bytes) {
  constexpr std::size_t kSmallest = 4096;
  const std::size_t size = std::bit_ceil(std::max(bytes, kSmallest));
  return {std::memcpy(take(size), from, bytes), [this, size](void* block) {
            const std::scoped_lock lock(mutex_);
            idle_.emplace(size, block);
            idle_bytes_ += size;
          }};
}

void* Staging::take(std::size_t size) {
  std::unique_lock lock(mutex_);
  if (const auto idle = idle_.extract(size)) {
    idle_bytes_ -= size;
    return idle.mapped();
  }
  lock.unlock();
  void* block = nullptr;
  check(driver().cuMemHostAlloc(&block, size, 0), "pin host memory");
  return block;
}

void Staging::trim() {
  constexpr std::size_t kMostIdleBytes = std::size_t{1} << 29;
  std::unique_lock lock(mutex_);
  while (idle_bytes_ > kMostIdleBytes) {
    const auto largest = idle_.extract(std::prev(idle_.end()));
    idle_bytes_ -= largest.key();
    lock.unlock();
    driver().cuMemFreeHost(largest.mapped());
    lock.lock();
  }
}

}  // namespace scanjit::runtime::cuda
