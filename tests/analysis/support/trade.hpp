// An operator as people write it, with the plan that it should get.
#pragma once

#include <string>
#include <string_view>

#include "tests/analysis/support/laws.hpp"

namespace scanjit::test {

struct Trade {
  std::string_view name;
  std::string_view stages;  // Each stage's family, without repeats. Or a part of the reason.
  double low;               // The columns' range.
  double high;
  std::string_view source;
};

std::string families_of(const analysis::Plan& plan);

/// The operator gets that plan, which gives the loop's states with no failed seam.
void check_trade(const Trade& trade);

}  // namespace scanjit::test
