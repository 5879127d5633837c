// The host's process is left as it was found, and may fork.
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <thread>

#include "tests/guest/support.hpp"

namespace scanjit::test {
namespace {

std::vector<std::uintptr_t> process_settings() {
  std::vector<std::uintptr_t> settings;
  sigset_t blocked;
  ::pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    settings.push_back(reinterpret_cast<std::uintptr_t>(action.sa_handler));
    settings.push_back(::sigismember(&blocked, signal));
  }
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    settings.insert(settings.end(), {limit.rlim_cur, limit.rlim_max});
  }
  stack_t alternate{};
  ::sigaltstack(nullptr, &alternate);
  settings.push_back(reinterpret_cast<std::uintptr_t>(alternate.ss_sp));
  settings.push_back(reinterpret_cast<std::uintptr_t>(std::get_new_handler()));
  return settings;
}

// It comes first, since a handler would be installed only once.
TEST_CASE("signal handlers and limits stay as they were") {
  const auto before = process_settings();
  const Engine engine = cold_engine();
  CHECK(compiles_and_matches(engine, 3));
  CHECK_THROWS_AS(engine.compile("#pragma clang __debug crash\nint step("), Error);
  try {
    engine.compile(hash_source(3)).prepare_for("sm_90");
  } catch (const Error& error) {
    CHECK(error.code() == "unavailable");
  }
  CHECK(process_settings() == before);
}

TEST_CASE("the host's floating-point mode is neither used nor changed") {
  // Enough rows for the engine's threads, which begin in the mode of the thread that starts them.
  std::vector<double> x(300'000, 0.3);
  x.back() = 1e308;
  const auto smooth = [&] {
    std::vector<double> out(x.size());
    cold_engine()
        .compile("float k; double step(double s, double x) { return s * (1.0 / 3) + x * k * 99; }",
                 {.strategy = Strategy::Scan})
        .run({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .parameters = {{"k", 0.7}}});
    return out;
  };
  const std::vector<double> expected = smooth();

  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  ::feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const int traps = ::fegetexcept();
  const std::vector<double> got = smooth();
  const std::vector<int> after{std::fegetround(), std::fetestexcept(FE_ALL_EXCEPT),
                               ::fegetexcept()};
  std::fesetenv(FE_DFL_ENV);
  CHECK(after == std::vector<int>{FE_UPWARD, 0, traps});
  CHECK((got == expected));
}

/// A child that hangs is ended by an alarm.
bool holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(120);
    try {
      std::_Exit(check() ? EXIT_SUCCESS : EXIT_FAILURE);
    } catch (...) {
      std::_Exit(EXIT_FAILURE);
    }
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE("a forked child runs its parent's scans, compiles its own, and drops the engine") {
  std::optional engine = cold_engine();
  std::optional scan = compile_hash(*engine, 3);
  REQUIRE(matches_the_loop(*scan, 3));
  CHECK(holds_in_a_child([&] {
    const bool right = matches_the_loop(*scan, 3) && compiles_and_matches(*engine, 5);
    scan.reset();
    engine.reset();
    return right;
  }));
  CHECK(matches_the_loop(*scan, 3));
}

TEST_CASE("a child that was forked while another thread compiled can compile the same operator") {
  const Engine engine = cold_engine();
  std::atomic<unsigned> factor = 3;
  std::atomic<bool> right = true;
  std::jthread compiler([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); factor += 2)
      right = compiles_and_matches(engine, factor) && right;
  });
  for (int child = 0; child < 4; ++child) {
    CHECK(holds_in_a_child([&] { return compiles_and_matches(engine, factor); }));
  }
  compiler = {};
  CHECK(right);
}

TEST_CASE("operators that are dropped leave nothing on the heap") {
  const auto heap_after = [](unsigned first, unsigned last) {
    for (unsigned factor = first; factor < last; ++factor) {
      cold_engine().compile(hash_source(factor)).prepare_for("cpu");
    }
    const auto heap = ::mallinfo2();
    return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  };
  constexpr int kOperators = 16;
  const std::int64_t warm = heap_after(3, 7);
  CHECK((heap_after(7, 7 + kOperators) - warm) / kOperators < 4096);
}

}  // namespace
}  // namespace scanjit::test
