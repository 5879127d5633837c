// A false alarm is costly, so tolerances are wide: they are there to catch a map that has failed,
// not to measure rounding. docs/numerics.md derives them.
#include "analysis/algebra/monoid.hpp"

#include <algorithm>
#include <utility>

namespace scanjit::analysis {

int add_field(Monoid& monoid, std::string name, ir::Type type) {
  monoid.fields.push_back({std::move(name), type});
  return static_cast<int>(monoid.fields.size()) - 1;
}

void set_usual_tolerance(Monoid& monoid, const Component& component) {
  if (!monoid.rounds() || monoid.tolerance.relative > 0) return;
  const bool single = std::ranges::any_of(
      component.dependents(), [](ir::Expr node) { return node->type == ir::Type::F32; });
  // Variables that feed each other can resonate, which amplifies their rounding within a chunk.
  const bool coupled = component.size() > 1;
  if (single) {
    monoid.tolerance.relative = coupled ? 0x1p-6 : 0x1p-10;
    monoid.tolerance.floor = 0x1p-126;
  } else {
    monoid.tolerance.relative = coupled ? 0x1p-24 : 0x1p-36;
    monoid.tolerance.floor = 0x1p-970;
  }
}

}  // namespace scanjit::analysis
