// How a generated unit turns one of the templates into a kernel.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cuda/intrinsics.cuh"
#include "templates/placement/cursor.hpp"

namespace scanjit::kernel {

/// A bit is picked out of its byte as it is staged.
template <bool kWholeLine = false>
void copy_async(Bit* to, const Bit* from) {
  *to = value_at(from);
}

/// The caller's columns, and for groups also copies of them. Only the device knows which hold the
/// rows in scan order.
template <class Op>
struct ColumnSets {
  Columns<Op> of[Op::kSorted ? 2 : 1];

  [[nodiscard]] const Columns<Op>& in_use(const Problem& problem) const {
    return of[Op::kSorted && !problem.verdict->packed];
  }
};

}  // namespace scanjit::kernel

#define SCANJIT_ENTRY(name, threads, resident, ...)                                       \
  SCANJIT_KERNEL(threads, resident)                                                       \
  name(SCANJIT_ARGUMENT(Problem) problem, SCANJIT_ARGUMENT(ColumnSets<Operator>) columns, \
       SCANJIT_ARGUMENT(Operator::Uniforms) uniforms) {                                   \
    follow_previous_kernel();                                                             \
    __VA_ARGS__({problem, columns.in_use(problem), uniforms});                            \
  }
