// A request that has been checked against its operator, in the terms that kernels use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "analysis/operator.hpp"
#include "scanjit/device.hpp"
#include "scanjit/request.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

struct Job {
  /// An input that shares memory with an output.
  struct Overlap {
    std::size_t view;
    std::size_t bytes;
    bool row_for_row;  ///< Each output row lies exactly on the same input row.
  };

  Device device = Device::cpu();
  void* stream = nullptr;
  std::int64_t rows = 0;
  std::vector<kernel::View> views{};  ///< The operator's inputs, then its outputs.
  std::vector<Overlap> overlaps{};
  ir::Values parameters{};

  kernel::Segments segments{};
  std::size_t host_offset_bytes = 0;  ///< 0 unless there are offsets in host memory.
};

/// Throws `Error` for a request that does not fit the operator. Reads no data.
Job make_job(const analysis::Operator& op, const Request& request);

}  // namespace scanjit::engine
