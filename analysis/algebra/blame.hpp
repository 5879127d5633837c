// Says why a dependent expression keeps a component out of a family.
#pragma once

#include "analysis/algebra/monoid.hpp"

namespace scanjit::analysis {

Decline blame(const Component& component, ir::Expr guilty);

}  // namespace scanjit::analysis
