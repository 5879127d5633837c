// Which of a job's columns share memory.
#pragma once

#include "engine/request/job.hpp"

namespace scanjit::engine {

/// Notes the inputs that outputs overwrite, and refuses overlaps that have no meaning.
void find_overlaps(const analysis::Operator& op, Job& job);

}  // namespace scanjit::engine
