// How a generated unit turns one of the templates into a kernel.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cuda/intrinsics.cuh"
#include "templates/placement/cursor.hpp"

#define SCANJIT_ENTRY(name, threads, resident, ...)                                    \
  SCANJIT_KERNEL(threads, resident)                                                    \
  name(SCANJIT_ARGUMENT(Problem) problem, SCANJIT_ARGUMENT(Columns<Operator>) columns, \
       SCANJIT_ARGUMENT(Operator::Uniforms) uniforms) {                                \
    follow_previous_kernel();                                                          \
    __VA_ARGS__({problem, columns, uniforms});                                         \
  }
