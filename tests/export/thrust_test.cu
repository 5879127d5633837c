// Exported headers run through Thrust, beside the operators' own source run as loops. nvcc builds
// this for a GPU, and any other compiler for Thrust's host back end.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/scan.h>
#include <thrust/zip_function.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "exported/adjacent_difference.hpp"
#include "exported/arithmetic.hpp"
#include "exported/chunk_by.hpp"
#include "exported/horner.hpp"
#include "exported/max_plus_convolution.hpp"
#include "exported/minimum_with_dropout.hpp"
#include "exported/moving_average.hpp"
#include "exported/proportional_control.hpp"
#include "exported/running_norm.hpp"

// clang-format off
namespace loop::adjacent_difference {
#include "examples/gallery/adjacent_difference.cpp"
}
namespace loop::arithmetic {
#include "tests/export/arithmetic.cpp"
}
namespace loop::chunk_by {
#include "examples/gallery/chunk_by.cpp"
}
namespace loop::horner {
#include "examples/gallery/horner.cpp"
}
namespace loop::max_plus_convolution {
#include "examples/gallery/max_plus_convolution.cpp"
}
namespace loop::minimum_with_dropout {
#include "examples/gallery/minimum_with_dropout.cpp"
}
namespace loop::moving_average {
#include "examples/gallery/moving_average.cpp"
}
namespace loop::proportional_control {
#include "examples/gallery/proportional_control.cpp"
}
namespace loop::running_norm {
#include "examples/gallery/running_norm.cpp"
}
// clang-format on

namespace chunk_by {
bool same(Output a, loop::chunk_by::Place b) {
  return a.chunk == b.chunk && a.position == b.position;
}
}  // namespace chunk_by

namespace {

constexpr int kRows = 20'000;
[[maybe_unused]] constexpr int kSkipped = 77;

std::minstd_rand generator;
int failures = 0;

template <class T>
bool same(T a, T b) {
  return a == b || (std::is_floating_point_v<T> &&
                    std::abs(double(a) - double(b)) < 1e-5 * (1 + std::abs(double(b))));
}

template <class T>
thrust::host_vector<T> column(int least, int most) {
  thrust::host_vector<T> values(kRows);
  for (T& value : values) value = T(least + int(generator() % (most - least + 1)));
  return values;
}

// `advance(is_head, row...)` is the loop's body. `functors` are Encode, Compose and Decode.
template <class Encode, class Compose, class Decode, class Advance, class... T>
void check(const char* name, std::tuple<Encode, Compose, Decode> functors, Advance advance,
           const thrust::host_vector<T>&... columns) {
  const auto [encode, compose, decode] = functors;
  const std::tuple<thrust::device_vector<T>...> on_device(columns...);
  const auto maps = std::apply(
      [&](const auto&... each) {
        if constexpr (sizeof...(T) == 1) {
          return thrust::make_transform_iterator(each.begin()..., std::get<0>(functors));
        } else {
          return thrust::make_transform_iterator(thrust::make_zip_iterator(each.begin()...),
                                                 thrust::make_zip_function(std::get<0>(functors)));
        }
      },
      on_device);
  using Element = decltype(encode(columns[0]...));
  using Output = decltype(decode(Element{}));
  thrust::device_vector<Output> output(kRows);
  const auto sink = thrust::make_transform_output_iterator(output.begin(), decode);

  int wrong = 0;
  thrust::host_vector<int> keys(kRows);
  const auto compare = [&](const thrust::host_vector<Output>& actual, int rows) {
    for (int i = 0; i < rows; ++i) {
      wrong += !same(actual[i], advance(i == 0 || keys[i] != keys[i - 1], columns[i]...));
    }
  };
  thrust::inclusive_scan(maps, maps + kRows, sink, compose);
  compare(output, kRows);

  // The host back end only ever appends one row, so compose runs of every length as well.
  std::vector<Output> folded;
  for (int rows = 1; rows <= 60; ++rows) {
    std::vector<Element> runs;
    for (int i = 0; i < rows; ++i) runs.push_back(encode(columns[i]...));
    while (runs.size() > 1) {
      const auto first = runs.begin() + generator() % (runs.size() - 1);
      *first = compose(first[0], first[1]);
      runs.erase(first + 1);
    }
    folded.push_back(decode(runs.front()));
  }
  compare(folded, int(folded.size()));

  for (int i = 1; i < kRows; ++i)
    keys[i] = keys[i - 1] + (generator() % (i < kRows / 2 ? 4 : 2000) == 0);
  const thrust::device_vector<int> device_keys = keys;
  thrust::inclusive_scan_by_key(device_keys.begin(), device_keys.end(), maps, sink,
                                cuda::std::equal_to<int>{}, compose);
  compare(output, kRows);

  std::printf("%s: %d wrong\n", name, wrong);
  failures += wrong != 0;
}

// The functors of an exported namespace, and a loop's body that sees the operator's names and `s`.
#define CHECK(name, parameters, State, body, ...)                                                \
  {                                                                                              \
    using namespace loop::name;                                                                  \
    State s{};                                                                                   \
    const ::name::Parameters given parameters;                                                   \
    check(                                                                                       \
        #name, std::tuple(::name::Encode{given}, ::name::Compose{given}, ::name::Decode{given}), \
        [&](bool head, auto... row) { return body; }, __VA_ARGS__);                              \
  }

}  // namespace

int main() {
#ifdef __CUDACC__
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return kSkipped;
#endif
  loop::proportional_control::k = 0.125F;
  CHECK(proportional_control, {0.125F}, float, s = head ? first(row...) : step(s, row...),
        column<float>(1, 100))
  CHECK(horner, {}, long, s = step(head ? 0 : s, row...), column<int>(-9, 9))
  CHECK(minimum_with_dropout, {}, float, s = step(head ? init() : s, row...),
        column<float>(0, 9999), column<bool>(0, 1))
  CHECK(chunk_by, {}, State, emit(s = head ? first(row...) : step(s, row...)), column<int>(0, 1))
  CHECK(adjacent_difference, {}, Change, emit(s = step(head ? Change{} : s, row...)),
        column<int>(-99, 99))
  CHECK(max_plus_convolution, {}, Window, emit(s = step(head ? Window{} : s, row...)),
        column<float>(0, 9))
  CHECK(moving_average, {}, Window, (step(s = head ? Window{} : s, row...), emit(s)),
        column<int>(-99, 99))
  CHECK(running_norm, {}, double, s = step(head ? 0 : s, row...), column<double>(-9, 9))
  CHECK(arithmetic, {}, unsigned, s = step(head ? 0 : s, row...), column<int>(-999, 999))
  return failures == 0 ? 0 : 1;
}
