// A request that has been checked against its operator, in the terms that kernels use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/operator.hpp"
#include "engine/request/arrangement.hpp"
#include "engine/request/form.hpp"
#include "scanjit/device.hpp"
#include "scanjit/request.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

/// The name, among a state's columns, of the flag that says whether a segment has had a row.
inline constexpr const char* kStarted = "started";

struct Job {
  /// An input that shares memory with an output.
  struct Overlap {
    std::size_t input;  ///< Among `columns`.
    bool row_for_row;   ///< Each output row lies exactly on the same input row.
  };

  const Request& request;
  Device device = Device::cpu();
  Form form{};

  /// These two have a value for each of the signature's. An output that nobody wants has no data.
  std::vector<Column> columns{};
  ir::Values scalars{};
  std::vector<Overlap> overlaps{};
  bool overwrites_keys = false;

  std::int64_t rows = 0;  ///< In scan order; for ranges, as many as there is room for.
  std::int64_t output_rows = 0;
  std::optional<std::int64_t> longest{};  ///< The most rows in a segment, if the host has looked.
  kernel::Segments segments{};
  kernel::Placement placement{};
  std::optional<Arrangement> arrangement{};
  bool host_bounds = false;              ///< Whether there are offsets or ranges in host memory.
  Cancellation* cancellation = nullptr;  ///< Null unless the run can be cancelled.

  [[nodiscard]] const Signature& signature() const { return form.access.signature; }
};

/// Throws `Error` for a request that does not fit the operator. Reads no column of rows. With
/// `assumed`, the job is only to be measured, and its columns may be null.
Job make_job(const analysis::Operator& op, const Request& request,
             std::optional<Device> assumed = {});

}  // namespace scanjit::engine
