#include "tests/analysis/support/trade.hpp"

#include <cmath>

#include "analysis/plan/describe.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {

using namespace analysis;

std::string families_of(const Plan& plan) {
  std::string families;
  for (const Stage& stage : plan.stages) {
    const std::string family = describe(plan, stage).family;
    if (!families.ends_with(family)) families += (families.empty() ? "" : " ") + family;
  }
  return families;
}

void check_trade(const Trade& trade) {
  CAPTURE(trade.name);
  const Plan plan = plan_of(trade.source);
  if (const Decline* decline = plan.obstacle()) {
    CAPTURE(decline->reason);
    CHECK(decline->reason.find(trade.stages) != std::string::npos);
    CHECK(trade.stages.find(' ') != std::string::npos);
    return;
  }
  CHECK(families_of(plan) == trade.stages);

  Random random(3);
  const Rows rows = make_rows(plan.op, 1200, [&](std::size_t, std::size_t column) {
    const double value = uniform(random, trade.low, trade.high);
    return ir::is_float(plan.op.columns[column].type) ? value : std::floor(value);
  });
  CHECK(check_against_loop(plan, rows) == 0);
}

}  // namespace scanjit::test
