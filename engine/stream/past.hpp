// The last rows of each key, which lags and windows look back on. They are kept on the host.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/files/table.hpp"
#include "engine/stream/cells.hpp"
#include "engine/stream/grouping.hpp"

namespace scanjit::stream {

class Past {
 public:
  explicit Past(std::size_t columns) : columns_(columns) {}
  /// From a saved state's columns, whose first row is for the slot `first`.
  Past(const std::vector<Field>& fields, std::span<const files::SharedSeries> saved, KeySlot first,
       bool has_on);

  [[nodiscard]] std::size_t columns() const { return columns_; }
  /// Row after row, from the oldest.
  [[nodiscard]] std::span<const Cell> cells(KeySlot slot) const {
    return slot < keys_.size() ? std::span(keys_[slot].cells).subspan(keys_[slot].first)
                               : std::span<const Cell>();
  }
  /// A column's cell in a saved state: its values, with a space between them.
  [[nodiscard]] std::string text(KeySlot slot, std::size_t column) const;
  /// The same rows, with only these of the columns.
  [[nodiscard]] Past select(const std::vector<std::size_t>& columns) const;

  /// After this, `append` of up to so many cells cannot fail.
  void reserve(KeySlot slot, std::size_t cells);
  /// Keeps only the last `kept` of the cells that were there.
  void append(KeySlot slot, std::size_t kept, std::span<const Cell> cells) noexcept;
  void erase(KeySlot slot) noexcept;

 private:
  /// Dropped cells, before `first`, are cleared away only when the room runs out.
  struct Queue {
    std::vector<Cell> cells;
    std::size_t first = 0;
  };

  std::size_t columns_;
  std::vector<Queue> keys_;
};

/// For each of a batch's keys, its past rows and then the batch's, as one sequence.
class Timeline {
 public:
  /// `batch` has a reader for each column of `past`, and `grouping` has been sorted.
  Timeline(Past& past, const Grouping& grouping, std::vector<CellReader> batch);

  [[nodiscard]] const Grouping& grouping() const { return grouping_; }
  [[nodiscard]] std::size_t old_rows(std::size_t key) const { return old_rows_[key]; }
  [[nodiscard]] std::size_t rows(std::size_t key) const {
    return old_rows(key) + grouping_.rows_of(key).size();
  }
  [[nodiscard]] Cell at(std::size_t key, std::size_t position, std::size_t column) const {
    if (position < old_rows(key)) return old_[key][position * batch_.size() + column];
    return batch_[column][grouping_.rows_of(key)[position - old_rows(key)]];
  }

  /// Sets aside each key's last `kept[key]` rows, since a run in place overwrites the batch. After
  /// it, only `commit` may be called, which cannot fail.
  void stage(std::span<const std::size_t> kept);
  void commit() noexcept;

 private:
  struct Change {
    std::size_t kept;  ///< Of the old cells.
    std::size_t added;
  };

  Past& past_;
  const Grouping& grouping_;
  std::vector<CellReader> batch_;
  std::vector<const Cell*> old_;
  std::vector<std::size_t> old_rows_;
  std::vector<Change> changes_;
  std::vector<Cell> added_;
};

}  // namespace scanjit::stream
