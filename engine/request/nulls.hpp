// A request's validity bitmaps, and the rules for results that can be null.
#pragma once

#include "engine/request/job.hpp"

namespace scanjit::engine {

/// The bytes that hold an input's validity.
Column bitmap_of(const Input& input);

/// Gives the job a slot for the validity of its column at `position`, which comes from `input`.
/// That column's view has to be final. Refuses nulls that the operator has no meaning for.
void add_validity(const analysis::Operator& op, std::size_t position, const Input& input, Job& job);

/// Refuses a job that could have a null and no way to show it.
void check_nulls(const analysis::Operator& op, const Job& job);

}  // namespace scanjit::engine
