// Spreads the host's passes over the rows across its cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

namespace scanjit::bench {

/// Calls `work(begin, end)` for blocks that cover the rows and do not depend on the core count.
template <class Work>
void for_each_block(std::size_t rows, const Work& work) {
  constexpr std::size_t kBlockRows = 1 << 20;
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t begin = 0; (begin = next.fetch_add(kBlockRows)) < rows;) {
        work(begin, std::min(rows, begin + kBlockRows));
      }
    });
  }
}

}  // namespace scanjit::bench
