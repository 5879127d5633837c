// An operator as the struct `Operator::InPlace`, for loops that take one row at a time. Its code
// has branches, and keeps in memory the state's arrays that have a computed index.
#pragma once

#include "engine/codegen/functions.hpp"
#include "engine/codegen/lanes.hpp"

namespace scanjit::engine {

/// What the rest of `struct Operator` has decided.
struct Surroundings {
  Records records;
  Functions& functions;  ///< For its uniforms, and the names of all but the state's variables.
};

/// With `converts`, also the functions from and to a `State`.
void write_in_place(Writer& out, const Bound& bound, const Surroundings& around, bool converts);

/// Room for the struct's `Arrays`, or 0 if there are none. It is an odd number of words, so that
/// those of neighbouring threads start in different banks.
int array_bytes(const Bound& bound);

}  // namespace scanjit::engine
