// Whatever `Auto` takes is right, and `Stats` says what it was.
#include "tests/engine/scans/oracle.hpp"

namespace scanjit::test {
namespace {

using Words = std::vector<std::uint32_t>;

// clang-format off
// Its map is a matrix, which costs several times what its step does.
SCANJIT_OPERATOR(Mixer,
  struct S { uint64_t v[4]; };
  S step(S s, uint32_t x) {
    S next{};
    for (int i = 0; i < 4; ++i)
      next.v[i] = s.v[(i + 1) % 4] * (x | 1) + s.v[i] * (x + i) + x;
    return next;
  }
  uint32_t emit(S s) { return uint32_t(s.v[0] ^ s.v[3] >> 7); });
// clang-format on

const Options kAuto{};

// Enough for a real GPU to be full.
std::size_t busy_rows() { return device().is_cuda() ? 1 << 23 : many_rows(); }

Offsets short_segments(std::size_t rows) {
  return offsets_from(rows, [] { return has_gpu_kernels() ? 100 : 300; });
}

// The same number of segments, so that their mean length gives nothing away.
Offsets with_one_long(Offsets offsets) {
  for (std::size_t i = 1; i + 1 < offsets.size(); ++i) offsets[i] /= 10;
  return offsets;
}

TEST_CASE("short segments go to the loop, unless a long one hides among them") {
  const Runner scan = compile(Mixer::kSource, kAuto);
  const Words input = uniform<std::uint32_t>(busy_rows(), 0, ~0U);
  const Offsets even = short_segments(input.size());
  for (const bool hides : {false, true, false}) {
    const Offsets offsets = hides ? with_one_long(even) : even;
    const Stats stats = require_loop<Mixer>(scan, input, offsets);
    CAPTURE(hides, stats.reason);
    if (!hides) CHECK(stats.kernel.ends_with("loop"));
    if (!hides) CHECK(stats.strategy == Strategy::Serial);
    if (hides && has_gpu_kernels()) CHECK(stats.kernel == "scan");

    const Array rows(input, device());
    const Array last(Type::UInt32, offsets.size() - 1, device());
    const Array bounds(offsets, device());
    const Words wanted = plain_loop<Mixer>(input, offsets);
    scan({.inputs = {{"x", rows}},
          .outputs = {{"out", last}},
          .segments = Segments::offsets(bounds),
          .mode = Mode::Final});
    CHECK(last.to_vector<std::uint32_t>().back() == wanted.back());
    scan({.inputs = {{"x", rows}},
          .outputs = {{"out", rows}},
          .segments = Segments::offsets(bounds)});
    require_same(rows.to_vector<std::uint32_t>(), wanted);
  }
}

TEST_CASE("a compaction is the same whichever kernel the segments lead to") {
  const Runner scan =
      compile(std::string(Mixer::kSource) + "bool keep(S s) { return s.v[0] % 3 != 0; }", kAuto);
  const Runner loop =
      compile(std::string(Mixer::kSource) + "bool keep(S s) { return s.v[0] % 3 != 0; }",
              {.strategy = Strategy::Serial});
  const Words input = uniform<std::uint32_t>(many_rows(), 0, ~0U);
  const Array x(input, device());
  const auto kept_by = [&](const Runner& runner, const Offsets& offsets) {
    const Array out(Type::UInt32, input.size(), device());
    const Array bounds(offsets, device());
    const std::size_t rows = runner({.inputs = {{"x", x}},
                                     .outputs = {{"out", out}},
                                     .segments = Segments::offsets(bounds)})
                                 .rows;
    CHECK(rows > input.size() / 2);
    return Array(Column(Type::UInt32, out.data(), rows), Device::cpu()).to_vector<std::uint32_t>();
  };
  const Offsets even = short_segments(input.size());
  for (const Offsets& offsets : {even, with_one_long(even)})
    require_same(kept_by(scan, offsets), kept_by(loop, offsets));
}

TEST_CASE("bad offsets are an error whichever kernel they would lead to") {
  const Runner scan = compile(Mixer::kSource, kAuto);
  const Words input = uniform<std::uint32_t>(busy_rows(), 0, ~0U);
  Offsets offsets = short_segments(input.size());
  for (const std::int64_t bad : {std::int64_t{1}, std::int64_t{1} << 50, INT64_MIN}) {
    offsets[offsets.size() / 2] = bad;
    CHECK_THROWS_WITH(run<std::uint32_t>(scan, input, offsets), contains("offsets must"));
  }
}

TEST_CASE("guesses that are never forgotten give way to the loop, which says so") {
  const Words input = uniform<std::uint32_t>(many_rows(), 0, 255);
  // A GPU gives up only where no segment is long, and a CPU tile by tile.
  const Offsets offsets =
      offsets_from(input.size(), [&] { return has_gpu_kernels() ? 1500 : input.size(); });
  const Stats chosen = require_loop<Fnv>(compile(Fnv::kSource, kAuto), input, offsets);
  CAPTURE(chosen.reason);
  CHECK(chosen.strategy == Strategy::Serial);
  CHECK(chosen.kernel == "loop");
  const Runner insisting = compile(Fnv::kSource, {.strategy = Strategy::Speculative});
  CHECK(require_loop<Fnv>(insisting, input, offsets).kernel == "speculation");
}

TEST_CASE("exact never takes a kernel that rounds") {
  const Runner scan = compile(Ema::kSource, {.exact = true});
  const std::vector<float> input = uniform(many_rows(), -1.0F, 1.0F);
  for (const Layout& layout : layouts(input.size()))
    CHECK(require_loop<Ema>(scan, input, layout.offsets).strategy != Strategy::Scan);
}

TEST_CASE("a scan that was asked for runs at every size, with the tiles that suit it") {
  const Runner scan = compile(Hash::kSource);
  for (const std::size_t rows : {std::size_t{5}, few_rows(), many_rows()}) {
    const bool small = has_gpu_kernels() && rows <= few_rows();
    const Words input = uniform<std::uint32_t>(rows, 0, ~0U);
    for (const Layout& layout : layouts(rows))
      CHECK(require_loop<Hash>(scan, input, layout.offsets).kernel ==
            (small ? "small-scan" : "scan"));
  }
}

}  // namespace
}  // namespace scanjit::test
