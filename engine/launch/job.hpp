// A request that has been checked against its operator, in the terms that kernels use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "analysis/operator.hpp"
#include "engine/codegen/form.hpp"
#include "engine/launch/arrange.hpp"
#include "scanjit/device.hpp"
#include "scanjit/request.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

struct Job {
  /// An input that shares memory with an output.
  struct Overlap {
    std::size_t input;
    bool row_for_row;  ///< Each output row lies exactly on the same input row.
  };

  const Request& request;
  Device device = Device::cpu();
  Form form{};  ///< Without a key, which is the choice of a variant.

  std::vector<Column> inputs{};   ///< In the order that `Form` describes.
  std::vector<Column> outputs{};  ///< Likewise. One that nobody wants has no data.
  std::vector<Overlap> overlaps{};
  bool overwrites_keys = false;
  ir::Values parameters{};

  std::int64_t rows = 0;  ///< In scan order; for ranges, as many as there is room for.
  std::int64_t output_rows = 0;
  kernel::Segments segments{};
  kernel::Placement placement{};
  std::optional<Arrangement> arrangement{};
  bool host_bounds = false;  ///< Whether there are offsets or ranges in host memory.
};

/// Throws `Error` for a request that does not fit the operator. Reads no column of rows. With
/// `assumed`, the job is only to be measured, and its columns may be null.
Job make_job(const analysis::Operator& op, const Request& request,
             std::optional<Device> assumed = {});

}  // namespace scanjit::engine
