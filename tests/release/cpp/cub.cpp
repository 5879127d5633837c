// Uses every overload of `DeviceSegmentedScan` in release 0.1. Running it takes a GPU.
#include <scanjit/cub.hpp>
#include <scanjit/scanjit.hpp>

#include <cstdio>
#include <cstdlib>

namespace {

using namespace scanjit;
using Ints = std::vector<int>;
using Segmented = DeviceSegmentedScan;

constexpr auto kDigits = "int step(int s, int x) { return 10 * s + x; }";

struct OnGpu {
  explicit OnGpu(const Ints& values) : array(values, Device::cuda()) {}
  [[nodiscard]] int* get() const { return static_cast<int*>(array.data()); }
  Array array;
};

void check(bool holds) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", Segmented::last_error().c_str());
  std::exit(EXIT_FAILURE);
}

/// Calls `function` in both styles, with and without the outputs' begins, on two pairs of rows.
template <class Function, class... Extra>
void check_overloads(const Ints& expected, Function function, const Extra&... extra) {
  const OnGpu in({1, 2, 3, 4});
  const OnGpu offsets({0, 2, 4});
  const OnGpu swapped({2, 0});
  const cudaStream_t stream = nullptr;
  const auto both_styles = [&](const Ints& wanted, auto... out_begin) {
    const auto call = [&](const OnGpu& out, auto&&... storage) {
      const int* begin = offsets.get();
      return function(storage..., in.get(), out.get(), begin, begin + 1, out_begin..., 2, extra...,
                      stream);
    };
    const OnGpu once(Ints(4));
    check(call(once) == cudaSuccess && once.array.to_vector<int>() == wanted);
    const OnGpu twice(Ints(4));
    std::size_t bytes = 0;
    check(call(twice, nullptr, bytes) == cudaSuccess);
    const Array storage(Type::UInt8, bytes, Device::cuda());
    check(call(twice, storage.data(), bytes) == cudaSuccess &&
          twice.array.to_vector<int>() == wanted);
  };
  both_styles(expected);
  both_styles({expected[2], expected[3], expected[0], expected[1]}, swapped.get());
}

}  // namespace

#define OVERLOADS(name) [](auto&&... arguments) { return Segmented::name(arguments...); }

int main() {
  constexpr int kSkipped = 77;
  if (const Machine machine = inspect_machine(); !machine.why_no_gpu.empty()) {
    std::printf("skipped: %s\n", machine.why_no_gpu.c_str());
    return kSkipped;
  }
  const Scan compiled = Engine().compile(kDigits);
  check_overloads({0, 1, 0, 3}, OVERLOADS(ExclusiveSegmentedSum));
  check_overloads({1, 3, 3, 7}, OVERLOADS(InclusiveSegmentedSum));
  check_overloads({9, 91, 9, 93}, OVERLOADS(ExclusiveSegmentedScan), kDigits, 9);
  check_overloads({1, 12, 3, 34}, OVERLOADS(InclusiveSegmentedScan), Segmented::Operator(compiled));
  check_overloads({91, 912, 93, 934}, OVERLOADS(InclusiveSegmentedScanInit), kDigits, 9);
}
