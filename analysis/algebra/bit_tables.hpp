// A function that is linear in the bits of one word, as a table for each of its bytes.
#pragma once

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The step of one integer, bit for bit, with the longest such function that ends it looked up. A
/// CRC's eight shifts become one load. Null if there is none, or it would save nothing.
ir::Expr step_by_tables(const Component& component);

}  // namespace scanjit::analysis
