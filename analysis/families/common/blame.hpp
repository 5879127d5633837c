// Says why a dependent expression keeps a component out of a family.
#pragma once

#include "analysis/families/common/component.hpp"

namespace scanjit::analysis {

Decline blame(const Component& component, ir::Expr guilty);

}  // namespace scanjit::analysis
