// Chunks of one row use `encode` and `compose` alone; a long one leans on `extend`.
#include "tests/analysis/support/laws.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

bool rounds(const Plan& plan) {
  return std::ranges::any_of(plan.stages, [](const Stage& stage) {
    const auto* monoid = std::get_if<Monoid>(&stage.method);
    return monoid != nullptr && monoid->fidelity == Monoid::Fidelity::Rounded;
  });
}

// Within rounding of the largest value so far, which `largest` keeps.
bool close(const Values& got, const Values& wanted, std::vector<double>& largest) {
  for (std::size_t i = 0; i < got.size(); ++i) {
    const auto value = wanted[i].as<double>();
    if (std::isfinite(value)) largest[i] = std::max(largest[i], std::abs(value));
    const double relative = got[i].type == Type::F32 ? 1e-5 : got[i].type == Type::F64 ? 1e-13 : 0;
    if (!same({got[i]}, {wanted[i]}) &&
        !(std::abs(got[i].as<double>() - value) < relative * largest[i])) {
      return false;
    }
  }
  return true;
}

void check_delays(const Plan& plan, const Rows& rows, const Values& last) {
  Random random(5);
  Values state;
  for (const Field& field : plan.op.state) state.push_back(Value::of(random()).to(field.type));
  const Values parameters = default_parameters(plan.op);
  const Interpreter step(plan.op.step);
  for (auto row = rows.end() - plan.history; row != rows.end(); ++row) {
    state = step({{Role::State, state}, {Role::Column, *row}, {Role::Parameter, parameters}});
  }
  for (const Stage& stage : plan.stages) {
    if (!std::holds_alternative<Delay>(stage.method)) continue;
    for (const int variable : stage.variables) CHECK(same({state[variable]}, {last[variable]}));
  }
}

}  // namespace

int check_against_loop(const Plan& plan, const Rows& rows) {
  const Rows loop = run_loop(plan.op, rows);
  if (plan.history < std::ssize(rows)) check_delays(plan, rows, loop.back());
  const bool rounded = rounds(plan);
  int alarms = 0;
  for (const auto& [chunk_rows, tile_chunks] : {std::pair(1, 8), std::pair(23, 32)}) {
    const Scanned scanned = run_scan(plan, rows, chunk_rows, tile_chunks);
    alarms += scanned.alarms;
    std::vector<double> largest(plan.op.state.size());
    for (std::size_t row = 0; row < rows.size() && scanned.alarms == 0; ++row) {
      const Values& got = scanned.states[row];
      if (rounded ? close(got, loop[row], largest) : same(got, loop[row])) continue;
      FAIL("in chunks of " << chunk_rows << ", row " << row << " has " << show(got) << "and not "
                           << show(loop[row]));
    }
  }
  return alarms;
}

}  // namespace scanjit::test
