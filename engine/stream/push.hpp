// One push. Each step works on copies, and only the last changes the stream.
#pragma once

#include <optional>
#include <vector>

#include "engine/stream/core.hpp"

namespace scanjit::stream {

class Push {
 public:
  /// One that `only_prepares` compiles in place of running.
  Push(const Plan& plan, Memory& memory, Workspace& workspace, const StreamBatch& batch,
       bool only_prepares);
  ~Push() { memory_.keys.roll_back(); }
  Push(const Push&) = delete;
  Push& operator=(const Push&) = delete;

  Pushed run();

 private:
  // push.cpp
  [[nodiscard]] std::string checked_time_unit() const;
  void find_keys(const HostKeys& keys);
  void describe_batch();
  Result run_from_states();
  Result execute(const Request& request);
  [[nodiscard]] std::size_t rows_written(const Result& result) const;
  Column on_device(Column column);

  // lags.cpp
  Timeline& make_timeline(std::optional<Column> on);
  std::size_t find_longest_lag();
  void supply_lags(Request& request);
  void keep_for_lags();

  // windows.cpp
  Result run_window();
  Window checked_window();
  [[nodiscard]] Type type_of_on(Type given) const;
  Request with_past_rows(Window window, std::vector<std::int64_t>& offsets);
  std::vector<std::size_t> rows_in_reach(const Window& window);
  Array leading_missing_rows();
  void hold_outputs(const Array& missing, std::vector<CellWriter>& outputs, CellWriter& nulls);

  const Plan& plan_;
  Memory& memory_;
  Grouping& grouping_;
  Request& request_;
  const StreamBatch& batch_;
  bool only_prepares_;
  Device device_;
  std::size_t rows_ = 0;
  std::size_t longest_lag_;
  std::vector<Array> held_;  ///< What requests point to.
  std::optional<Timeline> timeline_;
};

}  // namespace scanjit::stream
