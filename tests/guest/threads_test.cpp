// Many threads in the library at once. `./dev sanitize` runs these under the sanitizers.
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <latch>
#include <thread>

#include "scanjit/scanjit.h"
#include "tests/guest/support.hpp"

namespace scanjit::test {
namespace {

constexpr unsigned kThreads = 8;

/// How many of the threads' calls were true. Catch2's assertions are not for threads.
template <class Work>
unsigned count_on_threads(Work work) {
  std::atomic<unsigned> count = 0;
  std::latch start(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      if (work(thread)) ++count;
    });
  }
  for (std::thread& thread : threads) thread.join();
  return count;
}

TEST_CASE("threads compile and run their own operators and a shared one", "[threads]") {
  const Engine engine = cold_engine();
  const Scan shared = compile_hash(engine, 101);
  CHECK(count_on_threads([&](unsigned thread) {
          return compiles_and_matches(engine, 3 + 2 * (thread % 4)) &&
                 matches_the_loop(shared, 101);
        }) == kThreads);
  CHECK(engine.cache_counters().misses == 5);
}

TEST_CASE("engines come and go on one folder while it is cleared", "[threads]") {
  const auto folder =
      std::filesystem::temp_directory_path() / ("scanjit-guest-" + std::to_string(::getpid()));
  CHECK(count_on_threads([&](unsigned thread) {
          const EngineOptions options{.threads = 2, .cache_folder = folder};
          const Scan orphan = compile_hash(Engine(options), 3);
          const bool right = matches_the_loop(orphan, 3);
          if (thread % 4 == 0) Engine(options).clear_cache();
          return right && Engine(options).cache_info().entries <= 1;
        }) == kThreads);
  std::filesystem::remove_all(folder);
}

TEST_CASE("threads that fail each get their own error", "[threads]") {
  scanjit_engine* engine = nullptr;
  REQUIRE(scanjit_engine_create(nullptr, &engine) == SCANJIT_OK);
  CHECK(count_on_threads([&](unsigned thread) {
          const std::string name = "missing" + std::to_string(thread);
          const std::string source = "int step(int s) { return " + name + "; }";
          scanjit_scan* scan = nullptr;
          return scanjit_compile(engine, source.c_str(), nullptr, &scan) ==
                     SCANJIT_ERROR_OPERATOR &&
                 std::string(scanjit_error_message()).find(name) != std::string::npos;
        }) == kThreads);
  scanjit_engine_destroy(engine);
}

}  // namespace
}  // namespace scanjit::test
