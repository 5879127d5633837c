// The public API's errors, cache reports and lifetimes.
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

template <class Work>
Error error_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("there was no error");
}

struct Small {
  std::vector<float> input{1, 2, 3};
  Array x{input, device()};
  Array out{std::vector<float>(3, 9), device()};
  Request request{.inputs = {{"x", x}}, .outputs = {{"out", out}}};
};

TEST_CASE("a syntax error has its place") {
  const Error error = error_of([] {
    return Engine().compile("float step(float o, float i) {\n  return o + ;\n}",
                            {.file = "ema.cpp"});
  });
  CHECK(error.kind() == Error::Kind::Operator);
  CHECK_THAT(error.what(), contains("ema.cpp:2:14: error: "));
}

TEST_CASE("an operator with no monoid says why, and refuses to scan") {
  const Analysis analysis = Engine().analyze(Fnv::kSource);
  CHECK_FALSE(analysis.parallel);
  CHECK_FALSE(analysis.reason.empty());
  const Error error =
      error_of([] { return Engine().compile(Fnv::kSource, {.strategy = Strategy::Scan}); });
  CHECK(error.code() == "no-monoid");
  CHECK(error.diagnostics().front().line == 1);
}

TEST_CASE_METHOD(Small, "a request that does not fit is refused before anything is written") {
  const Scan scan = Engine().compile(Ema::kSource);
  const Array doubles(Type::Float64, 3, device());
  const Array longer(Type::Float32, 4, device());
  const auto code_after = [&](auto change) {
    Request changed = request;
    change(changed);
    const Error error = error_of([&] { scan.run(changed); });
    CHECK(error.kind() == Error::Kind::Argument);
    return error.code();
  };
  CHECK(code_after([&](Request& r) { r.inputs[0].column = doubles; }) == "column-type");
  CHECK(code_after([&](Request& r) { r.outputs[0].column = doubles; }) == "column-type");
  CHECK(code_after([&](Request& r) { r.inputs[0].column = longer; }) == "column-length");
  CHECK(code_after([&](Request& r) { r.inputs[0].column = {Type::Float32, nullptr, 3}; }) ==
        "column-address");
  CHECK(code_after([&](Request& r) { r.inputs[0].name = "y"; }) == "unknown-name");
  CHECK(code_after([&](Request& r) { r.inputs.push_back({"x", x}); }) == "duplicate-name");
  CHECK(code_after([&](Request& r) { r.inputs.clear(); }) == "missing-column");
  CHECK(code_after([&](Request& r) { r.outputs.clear(); }) == "missing-column");
  CHECK(code_after([&](Request& r) { r.parameters = {{"gain", 1}}; }) == "unknown-name");
  CHECK(code_after([&](Request& r) { r.parameters = {{"k", 1e300}}; }) == "parameter-value");
  CHECK(code_after([&](Request& r) { r.segments = Segments::offsets(input); }) == "column-type");
  const Offsets decreasing{0, 2, 1, 3};
  CHECK(code_after([&](Request& r) { r.segments = Segments::offsets(decreasing); }) ==
        "bad-offsets");
  if (device().is_cuda())
    CHECK(code_after([&](Request& r) { r.inputs[0].column = input; }) == "mixed-devices");
  CHECK(out.to_vector<float>() == std::vector<float>(3, 9));
}

TEST_CASE_METHOD(Small, "a parameter without a default needs a value") {
  const Scan scan =
      Engine().compile("extern float k; float step(float o, float x) { return k * o + x; }");
  CHECK(error_of([&] { scan.run(request); }).code() == "missing-parameter");
  request.parameters = {{"k", 10}};
  CHECK(scan.run(request).rows() == 3);
  CHECK(out.to_vector<float>() == std::vector<float>{1, 12, 123});
}

TEST_CASE_METHOD(Small, "the start option replaces the source's") {
  const auto scanned = [&](const Options& options) {
    Engine().compile("float step(float o, float x) { return o * x; }", options).run(request).wait();
    return out.to_vector<float>();
  };
  CHECK(scanned({.start = FirstRow{}}) == std::vector<float>{1, 2, 6});
  CHECK(scanned({.start = 5}) == std::vector<float>{5, 10, 30});
}

TEST_CASE_METHOD(Small, "a module is compiled once, whatever the comments and parameters") {
  const auto folder =
      std::filesystem::temp_directory_path() / ("scanjit-test-" + std::to_string(getpid()));
  const Engine engine({.cache_folder = folder});
  const Scan scan = engine.compile(Ema::kSource);
  CHECK(scan.prepare(request).cache == CacheResult::Miss);
  request.parameters = {{"k", 0.5}};
  CHECK(scan.run(request).stats().cache == CacheResult::Memory);
  CHECK(out.to_vector<float>() == std::vector<float>{1, 1.5, 2.25});
  const std::string commented = std::string("// An average.\n") + Ema::kSource;
  CHECK(engine.compile(commented).prepare(request).cache == CacheResult::Memory);
  CHECK(Engine({.cache_folder = folder}).compile(commented).prepare(request).cache ==
        CacheResult::Disk);
  std::filesystem::remove_all(folder);
}

TEST_CASE("the kernel builds for the oldest GPU, and for one without bulk copies", "[.nvrtc]") {
  if (inspect_machine().nvrtc_version.empty()) skip_program("there is no NVRTC");
  const Scan scan = Engine().compile(Ema::kSource);
  for (const char* architecture : {"sm_75", "sm_86"}) {
    CHECK_THAT(scan.ptx(architecture), contains(std::string(".target ") + architecture));
    CHECK(scan.prepare_for(architecture).strategy == Strategy::Scan);
  }
}

// clang-format off
// Thirteen stages in one level, each with a map of twenty fields.
SCANJIT_OPERATOR(Rings,
  struct S { uint32_t v[13][4]; };
  S step(S s, uint32_t x) {
    S next{};
    for (uint32_t ring = 0; ring < 13; ++ring) {
      for (uint32_t i = 0; i < 4; ++i)
        next.v[ring][i] = s.v[ring][(i + 1) % 4] * (x | 1) + s.v[ring][i] * 2 + x + ring + i;
    }
    return next;
  }
  uint32_t emit(S s) { return s.v[0][0] ^ s.v[12][3]; });
// clang-format on

TEST_CASE("the CPU scans with a map of over 256 fields") {
  const auto input = uniform<std::uint32_t>(10'000, 0, ~0U);
  std::vector<std::uint32_t> output(input.size());
  Engine()
      .compile(Rings::kSource, {.strategy = Strategy::Scan})
      .run({.inputs = {{"x", input}}, .outputs = {{"out", output}}});
  require_same(output, plain_loop<Rings>(input, {0, 10'000}));
}

TEST_CASE("results do not depend on the number of threads") {
  const std::vector<float> input = uniform(many_rows(), -1.0F, 1.0F);
  const Strategy strategy = GENERATE(Strategy::Auto, Strategy::Scan);
  const auto with_threads = [&](int threads) {
    std::vector<float> out(input.size());
    Engine({.threads = threads})
        .compile(Ema::kSource, {.strategy = strategy})
        .run({.inputs = {{"x", input}}, .outputs = {{"out", out}}});
    return out;
  };
  require_same(with_threads(5), with_threads(1));
}

TEST_CASE("many threads share one scan, which may be dropped with work in flight") {
  const auto input = uniform<std::uint32_t>(many_rows(), 0, 99);
  const Array x(input, device());
  std::vector<Array> outputs;
  for (int i = 0; i < 4; ++i) outputs.emplace_back(Type::UInt32, input.size(), device());
  {
    const Scan scan = Engine().compile(Hash::kSource);
    std::vector<std::jthread> threads;
    for (const Array& out : outputs)
      threads.emplace_back([&] { scan.run({.inputs = {{"x", x}}, .outputs = {{"out", out}}}); });
  }
  const auto wanted = plain_loop<Hash>(input, {0, static_cast<std::int64_t>(input.size())});
  for (const Array& out : outputs) require_same(out.to_vector<std::uint32_t>(), wanted);
}

TEST_CASE("row counts have 64 bits", "[.large]") {
  constexpr std::size_t kRows = (std::size_t{1} << 32) + 3;
  if (!device().is_cuda()) skip_program("only a GPU does this in a moment");
  const Array out(Type::UInt32, kRows, device());
  const Scan count = Engine().compile("uint32_t step(uint32_t n) { return n + 1; }");
  const auto last_four = [&](const Segments& segments) {
    count.run({.outputs = {{"out", out}}, .segments = segments}).wait();
    const Column tail(static_cast<const std::uint32_t*>(out.data()) + kRows - 4, 4);
    return Array(tail, Device::cpu()).to_vector<std::uint32_t>();
  };
  CHECK(last_four({}) == std::vector<std::uint32_t>{0, 1, 2, 3});
  CHECK(last_four(Segments::length(5)) == std::vector<std::uint32_t>{1, 2, 3, 4});
  const Offsets hundreds = offsets_from(kRows, [] { return 100; });
  CHECK(last_four(Segments::offsets(hundreds)) == std::vector<std::uint32_t>{96, 97, 98, 99});
}

}  // namespace
}  // namespace scanjit::test
