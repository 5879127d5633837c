// Holds a back end against the same operator compiled by the host compiler as a plain loop.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "tests/engine/backend.hpp"
#include "tests/support/catch.hpp"

/// Defines a struct whose members are an operator, and whose `kSource` is their text. The operator
/// has one input, `x`, and a scalar output.
#define SCANJIT_OPERATOR(Name, ...)                      \
  struct Name {                                          \
    static constexpr const char* kSource = #__VA_ARGS__; \
    __VA_ARGS__                                          \
  }

namespace scanjit::test {

using Offsets = std::vector<std::int64_t>;
using Random = std::mt19937_64;

struct Layout {
  std::string name;
  Offsets offsets;
};

/// Unless the strategy is `Auto`, each run checks that it was the one that ran.
Runner compile(std::string_view source, const Options& options = {.strategy = Strategy::Scan});

/// Runs the test that calls it once for each strategy.
Strategy each_strategy();

/// One segment; very short ones; and a skewed mix with empty ones.
std::vector<Layout> layouts(std::size_t rows);

/// Segments of the lengths that `length` gives, the last cut to fit.
Offsets offsets_from(std::size_t rows, const std::function<std::int64_t()>& length);

template <class T>
std::vector<T> uniform(std::size_t rows, T low, T high) {
  using Distribution =
      std::conditional_t<std::is_integral_v<T>, std::uniform_int_distribution<std::int64_t>,
                         std::uniform_real_distribution<T>>;
  Random random(rows);
  Distribution distribution(low, high);
  std::vector<T> values(rows);
  for (T& value : values) value = static_cast<T>(distribution(random));
  return values;
}

template <class Op, class State, class X>
State state_of(State (Op::*)(State, X));

template <class Op, class X>
auto plain_loop(const std::vector<X>& input, const Offsets& offsets, Op op = {}) {
  using State = decltype(state_of(&Op::step));
  const auto emit = [&](State state) {
    if constexpr (requires { op.emit(state); }) {
      return op.emit(state);
    } else {
      return state;
    }
  };
  std::vector<decltype(emit(State{}))> output(input.size());
  for (std::size_t segment = 0; segment + 1 < offsets.size(); ++segment) {
    State state{};
    if constexpr (requires { op.init(); }) state = op.init();
    for (std::int64_t row = offsets[segment]; row < offsets[segment + 1]; ++row) {
      state = op.step(state, input[row]);
      if constexpr (requires { op.first(input[row]); }) {
        if (row == offsets[segment]) state = op.first(input[row]);
      }
      output[row] = emit(state);
    }
  }
  return output;
}

/// Floats may differ by `tolerance` times the largest value so far; NaN and infinity may not.
template <class T>
void require_same(const std::vector<T>& got, const std::vector<T>& wanted, double tolerance = 0) {
  REQUIRE(got.size() == wanted.size());
  double largest = 1;
  const auto at = std::ranges::mismatch(got, wanted, [&](T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(b)) return std::isnan(a);
      if (std::isfinite(b)) largest = std::max<double>(largest, std::abs(b));
      if (tolerance > 0 && std::abs(a - b) <= tolerance * largest) return true;
    }
    return a == b;
  });
  INFO("row " << at.in1 - got.begin());
  if (at.in1 != got.end()) FAIL("got " << +*at.in1 << ", the loop gives " << +*at.in2);
}

template <class T>
struct Scanned {
  std::vector<T> values;
  Stats stats;
};

template <class T, class X>
Scanned<T> run(const Runner& scan, const std::vector<X>& input, const Offsets& offsets) {
  const Array x(input, device());
  const Array out(std::vector<T>(input.size(), T(113)), device());
  const Array bounds(offsets, device());
  const Stats stats = scan(
      {.inputs = {{"x", x}}, .outputs = {{"out", out}}, .segments = Segments::offsets(bounds)});
  return {out.to_vector<T>(), stats};
}

template <class Op, class X>
Stats require_loop(const Runner& scan, const std::vector<X>& input, const Offsets& offsets,
                   double tolerance = 0) {
  const auto wanted = plain_loop<Op>(input, offsets);
  const auto [got, stats] = run<typename decltype(wanted)::value_type>(scan, input, offsets);
  require_same(got, wanted, tolerance);
  return stats;
}

/// The operator must scan, and match the loop on every layout with no repair.
template <class Op, class X>
void require_scans(const std::vector<X>& input, double tolerance = 0) {
  const Runner scan = compile(Op::kSource);
  for (const auto& [name, offsets] : layouts(input.size())) {
    INFO(name);
    const Stats stats = require_loop<Op>(scan, input, offsets, tolerance);
    CHECK(stats.repaired == 0);
  }
}

// Operators that several tests use.

// Changes if any row is dropped, repeated, moved, or padded with any value.
SCANJIT_OPERATOR(
    Hash, uint32_t init() { return 7; } uint32_t step(uint32_t h, uint32_t x) {
      return h * 1000003 + x + 1;
    });
SCANJIT_OPERATOR(
    Ema, float k = 0.01f;
    float first(float x) { return x; } float step(float o, float x) { return o + k * (x - o); });
SCANJIT_OPERATOR(
    Product, float init() { return 1; } float step(float p, float x) { return p * x; });
// Has no monoid.
SCANJIT_OPERATOR(
    Fnv, uint32_t init() { return 2166136261; } uint32_t step(uint32_t h, uint32_t x) {
      return (h ^ x) * 16777619;
    });

}  // namespace scanjit::test
