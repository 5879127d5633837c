// Compiling for this CPU, linking the result, and the threads that run it.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <future>
#include <latch>
#include <limits>
#include <thread>

#include "runtime/host/clang.hpp"
#include "runtime/host/module.hpp"
#include "runtime/host/workers.hpp"
#include "tests/runtime/support.hpp"

namespace scanjit::runtime::host {
namespace {

using test::check_failure;
constexpr auto kCompiler = Failure::Cause::Compiler;

Module load(const Unit& unit) { return Module(compile_to_object(unit)); }

TEST_CASE("a unit includes its own headers and no others") {
  const Module module = load({.source = R"(#include "a/one.hpp"
                                           extern "C" int f(int i) { return table[i] + two; })",
                              .headers = {{"a/one.hpp", R"(#include "b/two.hpp"
                                                           constexpr int table[] = {5, 40, 7};)"},
                                          {"b/two.hpp", "constexpr int two = 2;"}}});
  CHECK(module.function<int(int)>("f")(1) == 42);
  check_failure(kCompiler, "file not found", [] { load({"#include <stddef.h>"}); });
  check_failure(kCompiler, "file not found", [] { load({R"(#include "/usr/include/errno.h")"}); });
}

TEST_CASE("integers wrap, and products are rounded before they are added") {
  const Module module = load({R"(
    extern "C" bool grows(int x) { return x + 1 > x; }
    extern "C" float product_plus(float a, float b, float c) { return a * b + c; })"});
  CHECK_FALSE(module.function<bool(int)>("grows")(std::numeric_limits<int>::max()));
  const float a = 1 + 0x1p-13F;
  const float b = 1 - 0x1p-13F;
  REQUIRE(std::fma(a, b, -1.0F) != 0);
  CHECK(module.function<float(float, float, float)>("product_plus")(a, b, -1) == 0);
}

TEST_CASE("compiled code calls the C library, the maths library and the compiler's helpers") {
  const Module module = load({R"(
    using U = unsigned long;
    extern "C" int sched_yield();
    extern "C" float wave(float x) { return __builtin_sinf(x) + __builtin_cosf(x); }
    extern "C" double decade(double x) { return __builtin_exp10(x); }
    extern "C" U modular(U a, U b, U m) { return (unsigned __int128)a * b % m; }
    extern "C" int copy(char* to, const char* from, U n) {
      __builtin_memcpy(to, from, n);
      return sched_yield();
    })"});
  using U = std::uint64_t;
  CHECK(module.function<float(float)>("wave")(0) == 1);
  CHECK(module.function<double(double)>("decade")(2) == 100);
  CHECK(module.function<U(U, U, U)>("modular")(~U{1}, ~U{2}, ~U{0}) == 2);
  std::string text = "....";
  CHECK(module.function<int(char*, const char*, U)>("copy")(text.data(), "abc", 3) == 0);
  CHECK(text == "abc.");
}

TEST_CASE("code that cannot be compiled or linked is a failure with the reason") {
  check_failure(kCompiler, "unit.cpp:1:9: error", [] { load({"int x = missing;"}); });
  check_failure(kCompiler, "global constructor", [] { load({"int f(); int x = f();"}); });
  check_failure(kCompiler, "nowhere",
                [] { load({R"(extern "C" { void nowhere(); void f() { nowhere(); } })"}); });
  check_failure(kCompiler, "no function 'f'", [] { (void)load({""}).function<void()>("f"); });
  check_failure(kCompiler, "does not link", [] { Module("not an object file"); });
}

TEST_CASE("threads compile and link at once") {
  std::vector<std::future<int>> answers;
  for (int index = 0; index < 6; ++index) {
    answers.push_back(std::async(std::launch::async, [index] {
      const std::string source = "extern \"C\" int f() { return " + std::to_string(index) + "; }";
      return load({source}).function<int()>("f")();
    }));
  }
  for (int index = 0; index < 6; ++index) CHECK(answers[index].get() == index);
}

/// Returns only if `copies` calls were under way together.
int meet(Workers& workers, int copies) {
  std::latch everyone(copies);
  std::atomic<int> finished = 0;
  workers.run(copies, [&] {
    everyone.arrive_and_wait();
    ++finished;
  });
  return finished;
}

TEST_CASE("workers run their copies at once, and no more than they have threads") {
  Workers workers(3);
  CHECK(workers.threads() == 3);
  CHECK(meet(workers, 3) == 3);
  std::atomic<int> calls = 0;
  workers.run(100, [&] { ++calls; });
  CHECK((1 <= calls && calls <= 3));
  CHECK(Workers(0).threads() >= 1);
}

TEST_CASE("a caller does not wait for helpers that are busy with another") {
  Workers workers(2);
  std::latch busy(2);
  std::latch released(1);
  const std::jthread other([&] {
    workers.run(2, [&] {
      busy.count_down();
      released.wait();
    });
  });
  busy.wait();
  int calls = 0;
  workers.run(2, [&] { ++calls; });
  released.count_down();
  CHECK(calls == 1);
}

TEST_CASE("work rounds to nearest whatever the caller's mode") {
  int inside = -1;
  std::fesetround(FE_UPWARD);
  Workers(1).run(1, [&] { inside = std::fegetround(); });
  const int after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(inside == FE_TONEAREST);
  CHECK(after == FE_UPWARD);
}

TEST_CASE("a forked child gets helpers of its own") {
  auto workers = std::make_unique<Workers>(2);
  REQUIRE(meet(*workers, 2) == 2);
  const pid_t child = ::fork();
  if (child == 0) {
    const int met = meet(*workers, 2);
    workers.reset();
    ::_exit(met);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK(WEXITSTATUS(status) == 2);
}

}  // namespace
}  // namespace scanjit::runtime::host
