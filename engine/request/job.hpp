// A request that has been checked against its operator, in the terms that kernels use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/operator.hpp"
#include "analysis/transforms/window.hpp"
#include "engine/request/arrangement.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/form.hpp"
#include "engine/request/operand.hpp"
#include "scanjit/device.hpp"
#include "scanjit/request.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

/// The name, among a state's columns, of the flag that says whether a segment has had a row.
inline constexpr const char* kStarted = "started";

struct Job {
  using View = kernel::ArrayView<kernel::kMostAxes>;

  /// An input that shares memory with an output.
  struct Overlap {
    std::size_t input;  ///< Among `columns`.
    bool row_for_row;   ///< Each output row lies exactly on the same input row.
  };

  const Request& request;
  Device device = Device::cpu();
  Form form{};

  /// These three have a value for each of the signature's. An output that nobody wants has no data.
  std::vector<Column> columns{};  ///< The memory that each view lies in.
  std::vector<View> views{};
  ir::Values scalars{};
  std::vector<Overlap> overlaps{};
  bool overwrites_keys = false;

  std::int64_t output_rows = 0;
  /// The rest is of one line, if there are several. Rows are in scan order, and for ranges as many
  /// as there is room for.
  std::int64_t rows = 0;
  std::optional<std::int64_t> longest{};  ///< The most rows in a segment, if the host has looked.
  kernel::Segments segments{};
  kernel::Placement placement{};
  std::optional<Arrangement> arrangement{};
  bool host_bounds = false;              ///< Whether there are offsets or ranges in host memory.
  Cancellation* cancellation = nullptr;  ///< Null unless the run can be cancelled.
  Scratch scratch{};

  std::optional<analysis::WindowForm> window{};
  std::int64_t widest = 0;  ///< The most rows that a window can have.
  /// The operator's shifts that the request does not supply. Their columns have no memory yet.
  std::vector<analysis::Shift> shifts{};

  /// If the signature has `snapshot_rows`: how the snapshots lie, counted in whole ones.
  View snapshots{{nullptr, 1}, {}};
  /// The rest is for a backward pass. Each wanted gradient, as it was given.
  std::vector<std::pair<Type, Strided>> gradients{};
  std::vector<int> recalled{};  ///< The variables of which a scan has to take snapshots first.
  std::int64_t* piece_offsets = nullptr;  ///< These become the `Problem`'s.
  std::int64_t* input_rows = nullptr;

  [[nodiscard]] const Signature& signature() const { return form.access.signature; }
  [[nodiscard]] std::int64_t lines() const { return placement.lines.count; }
  /// The snapshots of one line.
  [[nodiscard]] std::int64_t chunks() const {
    return kernel::divide_up<std::int64_t>(rows, signature().snapshot_rows);
  }

  /// Where that slot is among the `columns`, if it is there.
  [[nodiscard]] std::optional<std::size_t> find(Slot::Role role, int index) const;
  void add(const Slot& slot, Column column, const View& view);
  void add(Slot::Role role, int index, ir::Value value, Slot::Source source = Slot::Source::Run);

  /// Gives it packed segments of one length, of which the last ends at `total`.
  void make_regular(std::int64_t length, std::int64_t count, std::int64_t total);
  /// For groups on a GPU.
  void sort_groups();
};

/// Throws `Error` for a request that does not fit the operator. Reads no column of rows. With
/// `assumed`, the columns of a job that is only to be measured may be null.
Job make_job(const analysis::Operator& op, const Request& request,
             std::optional<Assumed> assumed = {});

/// Its signature has no outputs. Gradients are written as they were given, even if they broadcast.
Job make_backward_job(const analysis::Operator& op, const Request& request,
                      const Gradients& gradients);

/// The value of each of the operator's parameters that has just one.
std::vector<std::optional<ir::Value>> parameter_values(const analysis::Operator& op,
                                                       const std::vector<Setting>& given);

}  // namespace scanjit::engine
