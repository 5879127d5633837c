// An expression's names, and the text of an analysis.
#include <fmt/format.h>

#include <algorithm>

#include "scanjit/scanjit.hpp"
#include "tests/support/catch.hpp"

namespace scanjit {
namespace {

using test::contains;
using Names = std::vector<std::string>;

TEST_CASE("only a bare expression has names") {
  CHECK(expression_names("acc + k * (x - acc) + k;") == Names{"k", "x"});
  CHECK(expression_names("std::max<float>(acc, M_PI * y) + 'z' + true // w") == Names{"y"});
  CHECK(expression_names("acc + 1") == Names{});
  CHECK_FALSE(expression_names("[](int s, int x) { return s + x; }"));
  CHECK_FALSE(expression_names("int step(int s, int x) { return s + x; }"));
  CHECK_FALSE(expression_names(""));
}

TEST_CASE("a range stands only for consecutive elements of one type") {
  Analysis analysis;
  for (const char* name : {"x_1", "x_5", "x_9", "P_0_0", "P_0_1", "P_1_0", "P_1_1", "y_0", "y_1"})
    analysis.inputs.push_back({name, Type::Int8});
  analysis.inputs.push_back({"y_2", Type::Bool});
  CHECK(
      to_string(analysis).starts_with("Inputs      int8 x_1, int8 x_5, int8 x_9, int8 P_0_0 to "
                                      "P_1_1, int8 y_0, int8 y_1, bool y_2\n"));
}

TEST_CASE("a summary is short however many stages differ, and keeps the obstacle") {
  Analysis analysis{.reason = "the obstacle"};
  for (int i = 0; i < 200; ++i) {
    analysis.state.push_back({fmt::format("v{}", i), Type::Float64});
    analysis.stages.push_back({{analysis.state.back().name}, "affine", "", i, "struct Map {};"});
  }
  analysis.stages.push_back({{"last"}, "none", analysis.reason});
  const std::string text = to_string(analysis, {.maps_option = "--all"});
  CHECK(std::ranges::count(text, '\n') < 40);
  CHECK_THAT(text, contains("and 180 more") && contains("And 190 more, which --all shows") &&
                       contains("none: the obstacle") && !contains("v199"));
  CHECK_THAT(to_string(analysis, {.maps = true}), contains("float64 v199") &&
                                                      contains("Stage 200, at level 199: v199") &&
                                                      contains("Map of stage 200: v199"));
}

}  // namespace
}  // namespace scanjit
