// The host can end a long CPU run. tests/python/test_signals.py does so in each kernel.
#include <stdexcept>
#include <thread>

#include "tests/guest/support.hpp"

namespace scanjit::test {
namespace {

constexpr const char* kSlowSum = R"(
  #include <cmath>
  double step(double s, double x) {
    for (int i = 0; i < 100; ++i) x = std::sin(x + i);
    return s + x;
  })";

/// The same row, for hours.
Request endless(const double& row, double& total) {
  return {.inputs = {{"x", Column(Type::Float64, &row, std::size_t{1} << 33, 0)}},
          .outputs = {{"out", MutableColumn(Type::Float64, &total, 1)}},
          .mode = Mode::Final};
}

Error error_of(const auto& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return {Error::Kind::Internal, "none", "nothing was thrown"};
}

TEST_CASE("a run asks on the caller's thread until it is told to end", "[threads]") {
  const Engine engine = cold_engine();
  const Strategy strategy = GENERATE(Strategy::Scan, Strategy::Speculative, Strategy::Serial);
  const Scan scan = engine.compile(kSlowSum, {.strategy = strategy});
  const double row = 1;
  double total = 0;
  std::vector<std::thread::id> askers;
  Request request = endless(row, total);
  request.cancelled = [&] {
    askers.push_back(std::this_thread::get_id());
    return askers.size() == 3;
  };
  const Error error = error_of([&] { scan.run(request); });
  CHECK(error.code() == "cancelled");
  CHECK(error.kind() == Error::Kind::System);
  CHECK((askers == std::vector(3, std::this_thread::get_id())));
  CHECK(compiles_and_matches(engine, 3));
}

TEST_CASE("what the question throws is nested in the error, through a summariser too") {
  const Summariser summariser(cold_engine().compile(kSlowSum));
  const double row = 1;
  double total = 0;
  Request request = endless(row, total);
  request.cancelled = []() -> bool { throw std::range_error("enough"); };
  try {
    static_cast<void>(summariser.summarise(request, 0));
    FAIL("it was not cancelled");
  } catch (const Error& error) {
    CHECK(error.code() == "cancelled");
    CHECK_THROWS_AS(std::rethrow_if_nested(error), std::range_error);
  }
}

TEST_CASE("short runs do not ask") {
  const Scan scan = compile_hash(cold_engine(), 3);
  std::vector<unsigned> rows(100);
  int asked = 0;
  const Request request{.inputs = {{"x", rows}}, .outputs = {{"out", rows}}, .cancelled = [&] {
                          return ++asked < 0;
                        }};
  for (int run = 0; run < 1000; ++run) scan.run(request);
  CHECK(asked < 100);  // One that loses its core for long enough does.
}

}  // namespace
}  // namespace scanjit::test
