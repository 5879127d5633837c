// What the crossing of forms does not reach: repairs, strided axes, odd columns and bad segments.
#include <array>
#include <bit>

#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

// Ones, but for a few places where the loop's product overflows and a map's does not.
std::vector<float> overflowing(const Shape& shape) {
  std::vector<float> input(shape.input_rows, 1);
  for (std::size_t segment = 0; segment < shape.reads.size(); segment += 2) {
    const Offsets& rows = shape.reads[segment];
    for (std::size_t i = 0; i < 4 && rows.size() > 8; ++i)
      input[rows[rows.size() / 2 + i]] = i < 2 ? 1e30F : 1e-30F;
  }
  return input;
}

TEST_CASE("every form of segments is repaired, in place or not") {
  Random random(2);
  const Runner scan = compile(Product::kSource);
  std::size_t repaired = 0;
  for (const Shape& shape : shapes(many_rows() / 3, many_rows() / 12, random)) {
    const std::vector<float> input = overflowing(shape);
    for (const bool in_place : {false, true}) {
      if (in_place && shape.name == "moved ranges") continue;
      INFO(shape.name << ", in place " << in_place);
      std::vector<float> wanted = input;
      for (std::size_t segment = 0; segment < shape.reads.size(); ++segment) {
        float product = 1;
        for (std::size_t i = 0; i < shape.reads[segment].size(); ++i)
          wanted[shape.writes[segment][i]] = product *= input[shape.reads[segment][i]];
      }
      const Array x(input, device());
      const Array out = in_place ? x : Array(input, device());
      repaired +=
          scan({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .segments = shape.segments})
              .repaired;
      require_same(out.to_vector<float>(), wanted, 1e-6);
    }
  }
  CHECK(repaired >= 10);
}

TEST_CASE("a failed seam does not spoil a compaction") {
  std::vector<float> input(many_rows() / 4, 1);
  std::ranges::copy(std::array{1e30F, 1e30F, 1e-30F, 1e-30F}, input.begin() + 5040);
  const Array x(input, device());
  const Array out(Type::Float32, input.size(), device());
  const Outcome outcome =
      compile(std::string(Product::kSource) + "bool keep(float p) { return p < 2; }")(
          {.inputs = {{"x", x}},
           .outputs = {{"out", out}},
           .segments = Segments::length(input.size() - 10)});
  CHECK(outcome.rows == 5040 + 10);
  CHECK(outcome.repaired > 0);
}

TEST_CASE("kept offsets are right for ranges that hold no rows, or more than the input") {
  const Runner scan =
      compile("int step(int s, int x) { return s + x; } bool keep(int s) { return s > 1; }");
  const Array x(std::vector<int>{1, 1, 1, 1}, device());
  const Array out(Type::Int32, 4, device());
  const Array totals(Type::Int32, 2, device());
  const Array zeros(std::vector<int>{0, 0}, device());
  const Array fours(std::vector<int>{4, 4}, device());
  const Array offsets(Offsets(3, -7), device());
  scan({.inputs = {{"x", x}},
        .outputs = {{"out", out}},
        .segments = Segments::ranges(fours, fours),
        .kept_offsets = offsets});
  CHECK(offsets.to_vector<std::int64_t>() == Offsets{0, 0, 0});

  Request twice{.inputs = {{"x", x}},
                .segments = Segments::ranges(zeros, fours),
                .final_state = {{"out", totals}},
                .kept_offsets = offsets};
  scan(twice);
  CHECK(offsets.to_vector<std::int64_t>() == Offsets{0, 3, 6});
  CHECK(totals.to_vector<int>() == std::vector<int>{4, 4});
  twice.outputs = {{"out", out}};
  CHECK_THROWS_WITH(scan(twice), contains("more rows than there is room for"));
}

TEST_CASE("a long strided axis scans") {
  const std::size_t channels = GENERATE(2, 3, 11, 64, 70);
  const std::size_t time = many_rows() / channels;
  const auto input = uniform<std::uint32_t>(time * channels, 0, ~0U);
  std::vector<std::uint32_t> wanted(input.size());
  for (std::size_t row = 0; row < input.size(); ++row)
    wanted[row] = Hash().step(row < channels ? Hash().init() : wanted[row - channels], input[row]);
  const Array memory(input, device());
  const Outcome outcome = compile(Hash::kSource)({.inputs = {{"x", memory}},
                                                  .outputs = {{"out", memory}},
                                                  .segments = Segments::axis({time, channels}, 0)});
  if (!has_gpu_kernels() || channels < 4)
    CHECK(outcome.kernel == (has_gpu_kernels() ? "axis-scan" : "scan"));
  require_same(memory.to_vector<std::uint32_t>(), wanted);
}

TEST_CASE("overlapping ranges reduce, however many rows they hold") {
  const auto input = uniform<std::uint32_t>(3000, 0, 99);
  Offsets begins;
  Offsets ends;
  std::vector<std::uint32_t> wanted;
  for (std::int64_t begin = 0; begin < 2000; begin += 100) {
    begins.push_back(begin);
    ends.push_back(begin + 1000);
    wanted.push_back(plain_loop<Hash>(input, {begin, begin + 1000})[begin + 999]);
  }
  const Array x(input, device());
  const Array out(Type::UInt32, wanted.size(), device());
  const Array begin(begins, device());
  const Array end(ends, device());
  const Outcome outcome = compile(Hash::kSource)({.inputs = {{"x", x}},
                                                  .outputs = {{"out", out}},
                                                  .segments = Segments::ranges(begin, end),
                                                  .mode = Mode::Final});
  CHECK(outcome.rows == wanted.size());
  CHECK(outcome.strategy == Strategy::Serial);
  require_same(out.to_vector<std::uint32_t>(), wanted);
}

TEST_CASE("a stream cut into batches gives the result of one call") {
  const auto input = uniform<std::uint32_t>(20'000, 0, ~0U);
  const Runner scan = compile(Hash::kSource, {.strategy = each_strategy()});
  const Array memory(input, device());
  const Array state(std::vector<std::uint32_t>{Hash().init()}, device());
  for (std::size_t at = 0; const std::size_t size : {0, 1, 9000, 0, 10'999}) {
    const MutableColumn batch(
        static_cast<std::uint32_t*>(memory.data()) + std::exchange(at, at + size), size);
    scan({.inputs = {{"x", batch}},
          .outputs = {{"out", batch}},
          .initial_state = {{"out", Column(state)}},
          .final_state = {{"out", state}}});
  }
  require_same(memory.to_vector<std::uint32_t>(), plain_loop<Hash>(input, {0, 20'000}));
}

TEST_CASE("columns may interleave, run backwards, or repeat one value") {
  const Array pairs(std::vector<int>{1, 0, 2, 0, 3, 0}, device());
  const Array ten(std::vector<int>{10}, device());
  auto* first = static_cast<int*>(pairs.data());
  compile("int step(int s, int x, int y) { return s + x * y; }")(
      {.inputs = {{"x", {first + 4, 3, -2}}, {"y", {Type::Int32, ten.data(), 3, 0}}},
       .outputs = {{"out", {first + 1, 3, 2}}},
       .initial_state = {{"out", 100}}});
  CHECK(pairs.to_vector<int>() == std::vector<int>{1, 130, 2, 150, 3, 160});
}

TEST_CASE("16-bit floats are read exactly, and written rounded to nearest even") {
  const Type type = GENERATE(Type::Float16, Type::BFloat16);
  std::vector<std::uint16_t> every(1 << 16);
  std::vector<float> exact(every.size());
  std::vector<float> rounded(every.size());
  const auto as_float = [&](const void* bits) {
    return Scalar(type, bits).as<float>().value_or(0);
  };
  for (std::size_t i = 0; i < every.size(); ++i) {
    every[i] = static_cast<std::uint16_t>(i);
    exact[i] = as_float(&every[i]);
    const auto narrow = Scalar(exact[i] * 1.5F).to(type);
    rounded[i] = narrow ? as_float(narrow->data()) : exact[i] * INFINITY;
  }
  const Array x(Column(type, every.data(), every.size()), device());
  const Array wide(Type::Float32, every.size(), device());
  const Array narrow(type, every.size(), device());
  compile("struct S { float wide, narrow; }; S step(S, float x) { return {x, 1.5f * x}; }")(
      {.inputs = {{"x", x}}, .outputs = {{"wide", wide}, {"narrow", narrow}}});
  require_same(wide.to_vector<float>(), exact);
  narrow.copy_to({type, every.data(), every.size()});
  std::ranges::transform(every, exact.begin(),
                         [&](const std::uint16_t& bits) { return as_float(&bits); });
  require_same(exact, rounded);
}

TEST_CASE("segments whose values are bad are an error, and nothing is written") {
  const Runner scan = compile(Hash::kSource, {.strategy = each_strategy()});
  const std::vector<std::uint32_t> input{1, 2, 3, 4};
  const Array x(input, device());
  const Array out(input, device());
  const Array one(Type::UInt32, 1, device());
  const auto on_device = [](const std::vector<int>& values) { return Array(values, device()); };
  const auto run_with = [&](Segments segments, std::vector<Output> final_state = {}) {
    scan({.inputs = {{"x", x}},
          .outputs = {{"out", out}},
          .segments = std::move(segments),
          .final_state = std::move(final_state)});
  };
  CHECK_THROWS_WITH(run_with(Segments::ranges(on_device({0, 2}), on_device({2, 5}))),
                    contains("outside"));
  CHECK_THROWS_WITH(run_with(Segments::ranges(on_device({-1}), on_device({2}))),
                    contains("outside"));
  CHECK_THROWS_WITH(run_with(Segments::ranges(on_device({1, 0}), on_device({2, 2}))),
                    contains("same output row"));
  CHECK_THROWS_WITH(run_with(Segments::ids(on_device({0, 1, 2, 0}), 2)), contains("an id is"));
  CHECK_THROWS_WITH(run_with(Segments::runs(on_device({0, 1, 1, 0})), {{"out", one}}),
                    contains("3 segments"));
  CHECK_THROWS_WITH(run_with(Segments::length(2), {{"out", one}}), contains("2 segments"));
  CHECK_THROWS_WITH(run_with(Segments::length(0)), contains("length of 0"));
  CHECK_THROWS_WITH(run_with(Segments::axis({2, 3}, 0)), contains("takes 6 rows"));
  CHECK_THROWS_WITH(run_with(Segments::axis({2, 2}, 0, {1, 1})), contains("overlap"));
  CHECK_THROWS_WITH(run_with(Segments::axis({4}, 1)), contains("no axis 1"));
  CHECK(out.to_vector<std::uint32_t>() == input);
}

TEST_CASE("keep is refused with a final output, in reverse and in place") {
  const Runner scan =
      compile("int step(int, int x) { return x; } bool keep(int s) { return s > 0; }");
  const Array x(std::vector<int>{1}, device());
  const Array out(Type::Int32, 1, device());
  CHECK_THROWS_WITH(scan({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .mode = Mode::Final}),
                    contains("final"));
  CHECK_THROWS_WITH(
      scan({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .direction = Direction::Reverse}),
      contains("reverse"));
  CHECK_THROWS_WITH(scan({.inputs = {{"x", x}}, .outputs = {{"out", x}}}), contains("in place"));
}

TEST_CASE("millions of empty segments in a row pass their state through") {
  const std::size_t empties = 2 * many_rows();
  Offsets offsets(empties + 3, 1);
  offsets.front() = 0;
  offsets.back() = 2;
  const Array x(std::vector<std::uint32_t>{4, 5}, device());
  const Array bounds(offsets, device());
  const Array out(Type::UInt32, empties + 2, device());
  compile(Hash::kSource)({.inputs = {{"x", x}},
                          .outputs = {{"out", out}},
                          .segments = Segments::offsets(bounds),
                          .mode = Mode::Final});
  std::vector<std::uint32_t> wanted(empties + 2, Hash().init());
  wanted.front() = Hash().step(wanted.front(), 4);
  wanted.back() = Hash().step(wanted.back(), 5);
  require_same(out.to_vector<std::uint32_t>(), wanted);
}

}  // namespace
}  // namespace scanjit::test
