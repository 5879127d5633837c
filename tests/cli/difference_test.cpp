// `scanjit check` tells rounding from a wrong answer, on outputs that are made up.
#include "engine/cli/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "tests/support/catch.hpp"

namespace scanjit::cli {
namespace {

using Numbers = std::vector<double>;

// Stretches of 1,000 equal rows.
Numbers stretches(const Numbers& values) {
  Numbers rows;
  for (const double value : values) rows.insert(rows.end(), 1'000, value);
  return rows;
}

std::vector<std::size_t> rows_from(std::size_t first, std::size_t count) {
  std::vector<std::size_t> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

bool passes(const Numbers& got, const Numbers& loop, const RowOrder& order) {
  return measure<double>(got, loop, order, {.steps = loop.size()}).within_rounding;
}

bool passes(const Numbers& got, const Numbers& loop) {
  return passes(got, loop, {rows_from(0, loop.size())});
}

TEST_CASE("a value that is lost at the bottom of the range is missed once it grows again") {
  const Numbers loop = stretches({1e30, 1e-300, 1});
  CHECK_FALSE(passes(stretches({1e30, 0, 0}), loop));
  CHECK_FALSE(passes(stretches({1e30, 1e-300, 1.001}), loop));
  CHECK(passes(stretches({1e30, 0, 1}), loop));
  const Difference difference =
      measure<double>(stretches({1.000000000001e30, 0, 0}), loop, {rows_from(0, 3'000)}, {});
  CHECK(difference.rows == 3'000);
  CHECK(difference.worst_row == 2'000);
}

TEST_CASE("a NaN, or a state that is stuck, is a mismatch") {
  CHECK_FALSE(
      passes(stretches({50, std::numeric_limits<double>::quiet_NaN()}), stretches({50, 50})));
  CHECK_FALSE(passes(stretches({0.5, 1, 1}), stretches({0.5, 1, 1e-200})));
}

TEST_CASE("neither later rows nor other segments excuse an error") {
  const Numbers loop = stretches({1, 1e12});
  const Numbers got = stretches({2, 1e12});
  CHECK_FALSE(passes(got, loop));
  CHECK_FALSE(passes(got, loop, {rows_from(1'000, 1'000), rows_from(0, 1'000)}));
  std::vector<std::size_t> reversed = rows_from(0, 2'000);
  std::ranges::reverse(reversed);
  CHECK(passes(got, loop, {reversed}));
}

TEST_CASE("zero crossings and cancellations are within rounding") {
  Numbers loop;
  Numbers got;
  for (int row = 0; row < 5'000; ++row) {
    loop.push_back(row % 100 == 0 ? 1e-200 : std::sin(row));
    got.push_back(loop.back() + 1e-15);
  }
  CHECK(passes(got, loop));
  CHECK(passes(stretches({1e9, 0, 3e-7}), stretches({1e9, 1e-7, 0})));
}

}  // namespace
}  // namespace scanjit::cli
