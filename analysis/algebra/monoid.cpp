// Adds fields to a map.
#include "analysis/algebra/monoid.hpp"

#include <utility>

namespace scanjit::analysis {

int add_field(Monoid& monoid, std::string name, ir::Type type) {
  monoid.fields.push_back({std::move(name), type});
  return static_cast<int>(monoid.fields.size()) - 1;
}

}  // namespace scanjit::analysis
