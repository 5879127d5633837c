// What stands behind a `Stream`.
#pragma once

#include <optional>
#include <vector>

#include "engine/files/spellings.hpp"
#include "engine/stream/grouping.hpp"
#include "engine/stream/past.hpp"
#include "engine/stream/plan.hpp"
#include "engine/stream/states.hpp"

namespace scanjit::stream {

/// All that a stream remembers. Slot 0 is what a new key starts from, and where rows with no key
/// keep their state.
struct Memory {
  explicit Memory(const Plan& plan);

  engine::KeyMap keys;
  files::Names key_names;  ///< Those of the options, or else of a table that was loaded.
  /// Each key column's type as it last came, or none for text. Unknown until there have been any.
  std::optional<std::vector<std::optional<Type>>> key_types;
  States states;
  Past past;
  std::size_t longest_lag = 0;
  files::Spellings spellings;   ///< Of the keys that were loaded, whose places are their slots.
  std::string time_unit;        ///< Of the ticks that the states and the past count, if they do.
  bool has_new_inputs = false;  ///< Since the last batch, so that the next may have no times.
};

/// What pushes reuse, so that a small one allocates little.
struct Workspace {
  Grouping grouping;
  Request request;
};

/// Keys in host memory, which have been checked.
class HostKeys {
 public:
  /// Refuses another number of columns than the stream has.
  HostKeys(const StreamKeys& keys, const Memory& memory, CUstream_st* stream);

  [[nodiscard]] const KeyColumns& columns() const { return copied_.empty() ? given_ : copied_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

 private:
  const KeyColumns& given_;
  KeyColumns copied_;
  std::vector<Array> memory_;
  std::size_t rows_ = 0;
};

std::vector<std::optional<Type>> types_of(const KeyColumns& keys);

/// Each row's slot, or 0. A key that was loaded also answers to its other spellings.
std::vector<KeySlot> find_slots(const Memory& memory, const HostKeys& keys);

/// Blocks until the work on `stream` is done, since copies to the host do not follow it.
void wait_for(Device device, CUstream_st* stream);

Pushed push(const Plan& plan, Memory& memory, Workspace& workspace, const StreamBatch& batch);
void prepare(const Plan& plan, const Memory& memory, const StreamBatch& batch);

StateTable table_of(const Plan& plan, const Memory& memory);
StateTable table_of(const Plan& plan, const Memory& memory, Slots slots);
Memory memory_from(const Plan& plan, files::Table table);
/// The columns by which a saved state's header is known.
files::Names expected_names(const Plan& plan);
files::Table as_table(const StateTable& table);
/// Makes `memory`, which suits `old`, suit `plan`.
void adapt(Memory& memory, const Plan& old, const Plan& plan);

}  // namespace scanjit::stream
