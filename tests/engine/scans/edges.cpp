// Ragged ends, odd alignments, empty segments, overlapping memory and bad offsets.
#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

std::vector<std::uint32_t> words(std::size_t rows) { return uniform<std::uint32_t>(rows, 0, ~0U); }

template <class T>
MutableColumn slice(const Array& array, std::size_t from, std::size_t size) {
  return {static_cast<T*>(array.data()) + from, size};
}

TEST_CASE("any number of rows scans") {
  const Runner scan = compile(Hash::kSource, {.strategy = each_strategy()});
  for (const std::int64_t rows :
       {0, 1, 2, 31, 59, 60, 61, 767, 768, 769, 8191, 8192, 8193, 15359, 15360, 15361}) {
    INFO(rows << " rows");
    require_loop<Hash>(scan, words(rows), {0, rows});
  }
}

TEST_CASE("heads may be on and beside the edges of chunks and tiles") {
  const Runner scan = compile(Hash::kSource);
  const auto input = words(many_rows());
  for (const std::int64_t edge : {768, 8192, 15360}) {
    for (const std::int64_t nudge : {-1, 0, 1}) {
      INFO("at multiples of " << edge << " plus " << nudge);
      require_loop<Hash>(scan, input, offsets_from(input.size(), [first = nudge, edge]() mutable {
                           return edge + std::exchange(first, 0);
                         }));
    }
  }
}

TEST_CASE("segments may be empty") {
  const Runner scan = compile(Hash::kSource, {.strategy = each_strategy()});
  require_loop<Hash>(scan, words(0), {0});
  require_loop<Hash>(scan, words(0), {0, 0, 0});
  Offsets offsets;
  for (const std::int64_t row : {0, 5, 15360, 30720}) offsets.insert(offsets.end(), 5000, row);
  require_loop<Hash>(scan, words(30720), offsets);
}

TEST_CASE("offsets may have any of four types, and be on the host") {
  const Runner scan = compile(Hash::kSource);
  const auto input = words(20'000);
  const Offsets offsets = layouts(input.size()).back().offsets;
  const Device home = GENERATE(device(), Device::cpu());
  const auto check = [&]<class T>(T) {
    const Array x(input, device());
    const Array out(Type::UInt32, input.size(), device());
    const Array bounds(std::vector<T>(offsets.begin(), offsets.end()), home);
    scan({.inputs = {{"x", x}}, .outputs = {{"out", out}}, .segments = Segments::offsets(bounds)});
    require_same(out.to_vector<std::uint32_t>(), plain_loop<Hash>(input, offsets));
  };
  check(std::int32_t{});
  check(std::uint32_t{});
  check(std::int64_t{});
  check(std::uint64_t{});
}

TEST_CASE("alignment changes no bit, and nothing outside a column is written") {
  const Runner scan = compile(Ema::kSource);
  const std::vector<float> input = uniform(40'001, -1.0F, 1.0F);
  const std::vector<float> aligned = run<float>(scan, input, {0, 40'001}).values;
  const auto padded = [](std::vector<float> values, std::size_t before) {
    values.insert(values.begin(), before, 9.0F);
    values.insert(values.end(), 8, 9.0F);
    return values;
  };
  for (const auto& [in, out] : {std::pair{1, 0}, {0, 3}, {2, 1}}) {
    const Array x(padded(input, in), device());
    const Array y(padded(std::vector<float>(input.size()), out), device());
    scan({.inputs = {{"x", slice<float>(x, in, input.size())}},
          .outputs = {{"out", slice<float>(y, out, input.size())}}});
    require_same(y.to_vector<float>(), padded(aligned, out));
  }
}

TEST_CASE("an output may overwrite an input") {
  const std::size_t rows = many_rows() / 2;
  const Offsets whole{0, static_cast<std::int64_t>(rows)};
  const std::size_t shift = GENERATE(0, 5);
  const auto check = [&]<class Op, class T>(Op, std::vector<T> input, double tolerance) {
    const std::vector<T> wanted = plain_loop<Op>(input, whole);
    input.resize(rows + shift);
    const Array memory(input, device());
    compile(Op::kSource)({.inputs = {{"x", slice<T>(memory, 0, rows)}},
                          .outputs = {{"out", slice<T>(memory, shift, rows)}}});
    require_same(Array(slice<T>(memory, shift, rows), Device::cpu()).template to_vector<T>(),
                 wanted, tolerance);
  };
  check(Hash{}, words(rows), 0);
  std::vector<float> needs_repair(rows, 1);
  std::ranges::copy(std::vector{1e30F, 1e30F, 1e-30F, 1e-30F}, &needs_repair[rows / 8 * 4]);
  check(Product{}, needs_repair, 0);
}

TEST_CASE("bad offsets are an error, and the next run works") {
  const Runner scan = compile(Hash::kSource, {.strategy = each_strategy()});
  const auto input = words(40'000);
  constexpr std::int64_t kHuge = std::int64_t{1} << 62;
  std::vector<Offsets> cases{{0},
                             {1, 40'000},
                             {-1, 40'000},
                             {0, 39'999},
                             {0, 40'001},
                             {0, 7, 6, 40'000},
                             {0, 30'000, 20'000, 40'000},
                             {0, kHuge, 40'000},
                             {0, -kHuge, 40'000},
                             {0, 40'001, 40'000}};
  Random random(1);
  for (int i = 0; i < 8; ++i) {
    Offsets& swapped =
        cases.emplace_back(offsets_from(input.size(), [&] { return 1 + random() % 99; }));
    const std::size_t at = 1 + random() % (swapped.size() - 3);
    std::swap(swapped[at], swapped[i % 2 == 0 ? at + 1 : swapped.size() - 2]);
  }
  for (const Offsets& offsets : cases)
    CHECK_THROWS_WITH(run<std::uint32_t>(scan, input, offsets), contains("offsets must"));
  CHECK_THROWS_WITH(run<std::uint32_t>(scan, words(0), {0, 5, 0}), contains("offsets must"));
  require_loop<Hash>(scan, input, {0, 9, 40'000});
}

TEST_CASE("bad offsets do not cost a run in place its input") {
  const auto input = words(40'000);
  const Array memory(input, device());
  const Array offsets(Offsets{0, 39'000, 38'000, 40'000}, device());
  CHECK_THROWS_AS(compile(Hash::kSource)({.inputs = {{"x", memory}},
                                          .outputs = {{"out", memory}},
                                          .segments = Segments::offsets(offsets)}),
                  Error);
  require_same(memory.to_vector<std::uint32_t>(), input);
}

}  // namespace
}  // namespace scanjit::test
