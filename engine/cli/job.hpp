// What `run` and `check` share: operators with all their options, and one scan of a table.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "engine/cli/operator.hpp"
#include "engine/cli/segments.hpp"
#include "engine/files/formats.hpp"

namespace scanjit::cli {

/// What is given here wins over what a config says.
struct JobOptions {
  OperatorOptions op{};
  std::optional<std::string> input{};
  Dialect dialect{};
  Assignments meanings{};
  Segmentation segments{};
  bool exclusive = false;
  bool final = false;
  bool reverse = false;
  std::optional<std::filesystem::path> initial_state{};
  std::optional<std::filesystem::path> final_state{};
  std::optional<std::optional<Device>> device{};
  std::optional<int> threads{};
  bool stats = false;
};

struct Job {
  Engine engine;
  std::vector<Operator> operators;
  std::optional<Table> table{};  ///< The INPUT, if it had to be read before they were compiled.
};

/// Prints the operators' warnings.
Job load_job(const JobOptions& options);
/// The same, with each entry's device chosen.
Job prepare_job(const JobOptions& options);

/// The INPUT, with the columns that the job reads, or with `all`.
Table input_table(const Job& job, const JobOptions& options, bool all = false);

/// An operator's state variables, and then `started`.
std::vector<Field> state_fields(const Analysis& analysis);

/// In host memory.
struct Outcome {
  Columns outputs{};
  std::vector<Array> final_state{};  ///< As `state_fields`, if the entry saves it.
  Array kept_offsets{};              ///< If the operator has `keep`.
  Stats stats{};
  double run_ms = 0;
};

/// Stands in for `Scan::run`. `on_unit` is that of the window's `on`, if it holds times.
using Runner = std::function<Result(const Request&, std::string_view on_unit)>;

/// The column that feeds `input`.
SharedSeries find_input(const Table& table, const ConfigEntry& entry, const std::string& input);

/// `initial_state` is as `state_fields`, or empty.
Outcome scan_table(const Operator& op, const Table& table, const TableSegments& divided,
                   const std::vector<Array>& initial_state, const Runner& run = {});

}  // namespace scanjit::cli
