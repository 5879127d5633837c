// The operators that the benchmark times, each with its reference loop and its peers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scanjit/request.hpp"
#include "tests/benchmarks/peers.hpp"
#include "tests/benchmarks/problem.hpp"

namespace scanjit::bench {

/// A row's output as the loop has it in double precision.
struct Expected {
  float value;
  float scale;  ///< The largest magnitude so far in the segment. Errors are relative to it.
};

struct Workload {
  std::string name;
  std::string source;  ///< Reads the column `i`, and writes `out`.
  float tolerance;
  void (*loop)(std::span<const float> segment, Direction direction, Expected* expected);
  std::vector<Peer> (*peers)(const Problem&);
};

std::vector<Workload> all_workloads();

}  // namespace scanjit::bench
