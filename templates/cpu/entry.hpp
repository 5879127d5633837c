// How a generated unit turns one of the templates into a function that every thread of a run calls.
#pragma once

#include "templates/common/columns.hpp"

#define SCANJIT_ENTRY(name, ...)                                                 \
  extern "C" void name(const Problem* problem, const Columns<Operator>* columns, \
                       const Operator::Uniforms* uniforms) {                     \
    __VA_ARGS__({*problem, *columns, *uniforms});                                \
  }
