// What the CPU's kernels need to know of an operator to run its chunks in vector lanes.
#pragma once

#include "engine/codegen/layout.hpp"
#include "engine/codegen/writer.hpp"

namespace scanjit::engine {

/// The members of the generated records, in the order of their variables.
struct Records {
  const Members& state;
  const Members& row;
  const Members& output;
};

/// A table's entries are not among them.
int operations_in(const ir::Tuple& roots);
/// Whether the operator is too large to copy for each lane, and so runs a chunk at a time.
bool is_huge(const Bound& bound);
/// Whether vector units have all the operations, and there are not too many.
bool vectorises(const ir::Tuple& roots);

/// Lists all of a record's members, for a kernel to keep in arrays.
void write_fields(Writer& out, std::string_view record, const Members& members);

/// Both write members of the struct that is open: the operator's, or a level's.
void write_lanes(Writer& out, const Bound& bound, const Records& records);
void write_level_lanes(Writer& out, const Bound& bound, const Members& state,
                       const analysis::Monoid& monoid);

}  // namespace scanjit::engine
