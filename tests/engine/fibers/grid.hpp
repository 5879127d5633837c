// A GPU grid on one CPU thread: a fiber for each thread, and a seeded scheduler.
#pragma once

#include <cstdint>
#include <functional>

#include "tests/engine/fibers/hooks.hpp"

namespace scanjit::test {

Hooks fiber_hooks();

/// Runs `kernel` on every thread, with several blocks under way at once. Throws if they deadlock.
void run_grid(unsigned blocks, unsigned threads, int shared_bytes, std::uint32_t seed,
              const std::function<void()>& kernel);

}  // namespace scanjit::test
