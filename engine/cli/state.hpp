// The saved state of some operators, beside one table's segments.
#pragma once

#include "engine/cli/job.hpp"
#include "engine/files/keys.hpp"
#include "engine/files/saved_state.hpp"

namespace scanjit::cli {

/// Operators with the same segments, initial state and final state. They share one saved table.
using OperatorSet = std::vector<const Operator*>;
std::vector<OperatorSet> operators_by_state(const Job& job);

/// With keys, a row belongs to its key; without, to the segment of its number.
class SavedState {
 public:
  /// Reads the initial state, if they have one.
  SavedState(const OperatorSet& operators, const Table& table, const TableSegments& divided);

  /// For the operator at `index`: as `saved_fields`, with a row for each segment, or empty.
  [[nodiscard]] Columns initial(std::size_t index) const;

  /// `finals` has every operator's final state, in order. Saved keys that this batch lacks keep
  /// their rows, and new keys follow them.
  [[nodiscard]] OutputTable updated(const Columns& finals) const;

 private:
  void read(const std::filesystem::path& path, const Table& table);
  [[nodiscard]] std::string unit_name(std::size_t index) const;
  [[nodiscard]] OutputTable merged(const Columns& finals) const;
  void match_keys();
  void match_spellings();
  void match_unit(std::size_t index, const std::string& saved, const Table& table);

  const OperatorSet& operators_;
  const ConfigEntry& entry_;
  const TableSegments& divided_;
  Names key_names_;
  std::vector<StateField> fields_;  ///< Under their names in the table.
  Rows first_field_ = {0};          ///< Of each operator, and then the end.
  Names units_;  ///< Of each operator's times. It is empty for one that reads none.
  Columns saved_keys_;
  Columns saved_;  ///< As `fields_`, or empty.
  std::size_t saved_rows_ = 0;
  Rows slots_;  ///< Each segment's row in the table. Those from `saved_rows_` on are new.
};

}  // namespace scanjit::cli
