// One run of the benchmark.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/benchmarks/report.hpp"
#include "tests/benchmarks/shapes.hpp"
#include "tests/benchmarks/workloads.hpp"

namespace scanjit::bench {

struct Selection {
  std::size_t rows = std::size_t{1} << 28;
  std::vector<Workload> workloads = all_workloads();
  std::vector<Shape> shapes = all_shapes();
  bool peers = true;
  bool compile_times = true;
};

/// Call it once a process, before anything else has used CUDA.
Report measure(const Selection& selection);

}  // namespace scanjit::bench
