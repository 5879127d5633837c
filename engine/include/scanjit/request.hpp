// The data for one run of a scan.
#pragma once

#include <string>
#include <vector>

#include "scanjit/column.hpp"
#include "scanjit/segments.hpp"

struct CUstream_st;

namespace scanjit {

struct Input {
  std::string name;
  Column column;
};

struct Output {
  std::string name;
  MutableColumn column;
};

struct Parameter {
  std::string name;
  Scalar value;
};

/// Work runs where the columns are: on their GPU, or on the CPU for host memory.
struct Request {
  std::vector<Input> inputs{};    ///< Every input of the operator.
  std::vector<Output> outputs{};  ///< The outputs that are wanted; at least one.
  Segments segments{};
  std::vector<Parameter> parameters{};  ///< Those not given keep their defaults.
  CUstream_st* stream = nullptr;        ///< A `cudaStream_t`. The CPU ignores it.
};

}  // namespace scanjit
