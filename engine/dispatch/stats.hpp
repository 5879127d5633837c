// Says what ran, and why.
#pragma once

#include "engine/dispatch/choose.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

/// Fills in the strategy, the kernel and the reason. `handover` is what the device reported.
void describe(const Choice& choice, kernel::Handover handover, Stats& stats);

/// Counts what another pass had to compile.
void add_compiling(const Stats& pass, Stats& stats);

}  // namespace scanjit::engine
