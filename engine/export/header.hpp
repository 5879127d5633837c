// A plan as a header of functors for Thrust and CUB, which needs nothing of scanjit.
#pragma once

#include <string>
#include <string_view>

#include "analysis/plan/plan.hpp"

namespace scanjit::engine {

/// Everything is in the namespace `name`. Throws `Error` for a plan that no one scan can run.
std::string export_header(analysis::Plan plan, std::string_view name);

}  // namespace scanjit::engine
