// The worked examples of cub::DeviceSegmentedScan's documentation, with its published values.
#include <numeric>
#include <random>

#include "tests/cub/support.hpp"

namespace scanjit::test {
namespace {

TEST_CASE_METHOD(Gpu, "an exclusive sum of three segments") {
  const OnGpu<int> in{8, 6, 7, 5, 3, -2, 9};
  const OnGpu<int> offsets{0, 2, 5, 7};
  const OnGpu out(std::vector(7, -1));
  check_both_styles(out, {0, 8, 0, 7, 12, 0, -2}, [&](auto&&... storage) {
    return Segmented::ExclusiveSegmentedSum(storage..., in.get(), out.get(), offsets.get(),
                                            offsets.get() + 1, 3);
  });
}

TEST_CASE_METHOD(Gpu, "an exclusive sum of a submatrix's rows, packed") {
  std::vector<int> matrix(16);
  std::iota(matrix.begin(), matrix.end(), 1);
  const OnGpu in(matrix);
  const OnGpu<std::size_t> begin{0, 4, 8};
  const OnGpu<std::size_t> end{3, 7, 11};
  const OnGpu<std::size_t> out_begin{0, 3, 6};
  const OnGpu out(std::vector(9, -1));
  check_both_styles(out, {0, 1, 3, 0, 5, 11, 0, 9, 19}, [&](auto&&... storage) {
    return Segmented::ExclusiveSegmentedSum(storage..., in.get(), out.get(), begin.get(), end.get(),
                                            out_begin.get(), 3);
  });
}

// The page publishes neither this input nor its result.
TEST_CASE_METHOD(Gpu, "an exclusive scan by exclusive or") {
  const std::vector<unsigned> bounds{0, 40, 77, 101, 128};
  const unsigned init = GENERATE(0U, 0xdeadbeefU);
  std::vector<unsigned> values(128);
  std::ranges::generate(values, std::mt19937());
  std::vector<unsigned> expected(128);
  for (int i = 0; i < 4; ++i) {
    std::exclusive_scan(values.begin() + bounds[i], values.begin() + bounds[i + 1],
                        expected.begin() + bounds[i], init, std::bit_xor());
  }
  const OnGpu in(values);
  const OnGpu offsets(bounds);
  const OnGpu out(std::vector(128, 1U));
  const char* op = "unsigned step(unsigned a, unsigned b) { return a ^ b; }";
  check_both_styles(out, expected, [&](auto&&... storage) {
    return Segmented::ExclusiveSegmentedScan(storage..., in.get(), out.get(), offsets.get(),
                                             offsets.get() + 1, 4, op, init);
  });
  out.write(std::vector(128, 1U));
  check_both_styles(out, expected, [&](auto&&... storage) {
    return Segmented::ExclusiveSegmentedScan(storage..., in.get(), out.get(), offsets.get(),
                                             offsets.get() + 1, offsets.get(), 4, op, init);
  });
}

TEST_CASE_METHOD(Gpu, "an inclusive sum in place") {
  const OnGpu<int> data{2, 1, 1, 2, 1, 2, 1, 1};
  const OnGpu<std::size_t> offsets{0, 3, 5, 8};
  check_both_styles(data, {2, 3, 4, 2, 3, 2, 3, 4}, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedSum(storage..., data.get(), data.get(), offsets.get(),
                                            offsets.get() + 1, 3);
  });
}

TEST_CASE_METHOD(Gpu, "an inclusive sum of rows, each after a zero that stays") {
  const OnGpu<int> in{1, 1, 1, 1, -1, -1, -1, -1, 2, 2, 2, 2, -2, -2, -2, -2};
  const OnGpu<std::size_t> offsets{0, 4, 8, 12, 16};
  const OnGpu<std::size_t> out_begin{1, 6, 11, 16};
  const OnGpu out(std::vector(20, 0));
  const std::vector expected{0, 1, 2, 3, 4, 0, -1, -2, -3, -4, 0, 2, 4, 6, 8, 0, -2, -4, -6, -8};
  check_both_styles(out, expected, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedSum(storage..., in.get(), out.get(), offsets.get(),
                                            offsets.get() + 1, out_begin.get(), 4);
  });
}

TEST_CASE_METHOD(Gpu, "running maxima of every suffix, from inputs that overlap") {
  const OnGpu<float> in{.21f, .33f, .17f, .56f, .31f, .25f, 1, .72f};
  const OnGpu<unsigned> begin{0, 1, 2, 3, 4, 5, 6, 7};
  const OnGpu end(std::vector(8, 8U));
  const OnGpu<unsigned> diagonal{0, 9, 18, 27, 36, 45, 54, 63};
  const OnGpu out(std::vector(64, 0.f));
  const std::vector<float> expected{.21f, .33f, .33f, .56f, .56f, .56f, 1, 1,  //
                                    0,    .33f, .33f, .56f, .56f, .56f, 1, 1,  //
                                    0,    0,    .17f, .56f, .56f, .56f, 1, 1,  //
                                    0,    0,    0,    .56f, .56f, .56f, 1, 1,  //
                                    0,    0,    0,    0,    .31f, .31f, 1, 1,  //
                                    0,    0,    0,    0,    0,    .25f, 1, 1,  //
                                    0,    0,    0,    0,    0,    0,    1, 1,  //
                                    0,    0,    0,    0,    0,    0,    0, .72f};
  check_both_styles(out, expected, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedScan(
        storage..., in.get(), out.get(), begin.get(), end.get(), diagonal.get(), 8,
        "float step(float a, float b) { return cuda::maximum<>{}(a, b); }");
  });
}

TEST_CASE_METHOD(Gpu, "powers modulo a prime, from an initial value") {
  std::vector<int> bases;
  for (int base = 2; base <= 6; ++base) bases.insert(bases.end(), 7, base);
  const OnGpu in(bases);
  const OnGpu<std::size_t> offsets{0, 7, 14, 21, 28, 35};
  const OnGpu out(std::vector(35, 0));
  const std::vector expected{2, 4, 1, 2, 4, 1, 2, 3, 2, 6, 4, 5, 1, 3, 4, 2, 1, 4,
                             2, 1, 4, 5, 4, 6, 2, 3, 1, 5, 6, 1, 6, 1, 6, 1, 6};
  const Scan op = Engine().compile("int step(int a, int b) { return a % 7 * (b % 7) % 7; }");
  check_both_styles(out, expected, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedScanInit(storage..., in.get(), out.get(), offsets.get(),
                                                 offsets.get() + 1, 5, op, 1);
  });
  out.write(std::vector(35, 0));
  check_both_styles(out, expected, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedScanInit(storage..., in.get(), out.get(), offsets.get(),
                                                 offsets.get() + 1, offsets.get(), 5, op, 1);
  });
}

TEST_CASE_METHOD(Gpu, "a scan starts from its first row, and an empty segment writes nothing") {
  const OnGpu<int> in{-5, -7, -2, -9, -4};
  const OnGpu<int> begin{3, 2, 900, 0};
  const OnGpu<int> end{4, 2, -900, 2};
  const OnGpu out(std::vector(5, 1));
  check_both_styles(out, {-5, -5, 1, -9, 1}, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedScan(storage..., in.get(), out.get(), begin.get(),
                                             end.get(), 4,
                                             "int step(int a, int b) { return max(a, b); }");
  });
}

TEST_CASE_METHOD(Gpu, "segments may move in place") {
  const OnGpu<int> data{1, 2, 10, 20};
  const OnGpu<int> offsets{0, 2, 4};
  const OnGpu<int> out_begin{2, 0};
  check_both_styles(data, {10, 30, 1, 3}, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedSum(storage..., data.get(), data.get(), offsets.get(),
                                            offsets.get() + 1, out_begin.get(), 2);
  });
}

TEST_CASE_METHOD(Gpu, "arrays may share an allocation, and a narrow sum widens as in CUB") {
  const OnGpu<int> arena{1, 2, 3, 0, 0, 0, 0, 3};
  check_both_styles(arena, {1, 2, 3, 1, 3, 6, 0, 3}, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedSum(storage..., arena.get(), arena.get() + 3,
                                            arena.get() + 6, arena.get() + 7, 1);
  });
  const OnGpu<std::int8_t> bytes{100, 100, 100};
  const OnGpu<long> out{0, 0, 0};
  check_both_styles(out, {100, 200, 300}, [&](auto&&... storage) {
    return Segmented::InclusiveSegmentedSum(storage..., bytes.get(), out.get(), arena.get() + 6,
                                            arena.get() + 7, 1);
  });
}

TEST_CASE_METHOD(Gpu, "the size query needs no pointers, and a failure keeps its message") {
  const OnGpu<int> data{5};
  const OnGpu<int> offsets{0, 1};
  int* const none = nullptr;
  std::size_t blind = 0;
  std::size_t bytes = 0;
  succeed(Segmented::InclusiveSegmentedSum(nullptr, blind, none, none, none, none, 1));
  const auto sum = [&](void* storage, std::size_t& size, int* in) {
    return Segmented::InclusiveSegmentedSum(storage, size, in, in, offsets.get(), offsets.get() + 1,
                                            1);
  };
  succeed(sum(nullptr, bytes, data.get()));
  CHECK(bytes == blind);
  CHECK(bytes < inspect_machine().devices[1].memory_bytes / 200);

  bytes = 1;
  CHECK(sum(data.get(), bytes, data.get()) == cudaErrorInvalidValue);
  int on_host = 0;
  CHECK(sum(data.get(), bytes, &on_host) == cudaErrorInvalidValue);
  CHECK_THAT(Segmented::last_error(), contains("device or managed memory"));
  CHECK(Segmented::InclusiveSegmentedScan(none, none, none, none, 1, "int step(") ==
        cudaErrorInvalidValue);
  CHECK_THAT(Segmented::last_error(), contains("error"));
}

}  // namespace
}  // namespace scanjit::test
