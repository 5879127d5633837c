// Groups and ids on a GPU, by stable radix sorts of the rows' numbers.
#pragma once

#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "engine/segments/keys.hpp"
#include "engine/segments/launcher.cuh"
#include "engine/segments/runs.cuh"

namespace scanjit::engine {

__device__ inline std::int64_t first_not_below(const std::uint64_t* sorted, std::int64_t size,
                                               std::uint64_t key) {
  std::int64_t low = 0;
  for (std::int64_t high = size; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// What rows are sorted by: their key less `least`, or `most` if that is more.
struct SortKey {
  Keys keys;
  std::uint64_t least;
  std::uint64_t most;

  static SortKey whole(const Keys& keys) { return {keys, 0, ~0ULL >> (64 - keys.bits())}; }
};

__global__ void fetch_keys(SortKey by, std::int64_t rows, bool afresh, std::int64_t* index,
                           std::uint64_t* keys) {
  for (std::int64_t place = thread_index(); place < rows; place += thread_count()) {
    if (afresh) index[place] = place;
    keys[place] = min(by.keys[index[place]] - by.least, by.most);
  }
}

/// Labels each row with the first row that has its key.
__global__ void label_rows(const std::uint64_t* sorted, const std::int64_t* index,
                           std::int64_t rows, std::uint64_t* labels) {
  for (std::int64_t place = thread_index(); place < rows; place += thread_count()) {
    labels[index[place]] = index[first_not_below(sorted, rows, sorted[place])];
  }
}

__global__ void copy_index(const std::int64_t* from, std::int64_t rows, std::int64_t* to) {
  for (std::int64_t place = thread_index(); place < rows; place += thread_count()) {
    to[place] = from[place];
  }
}

/// Ids that are out of bounds were sorted as `count`.
__global__ void find_ids(const std::uint64_t* sorted, std::int64_t rows, std::int64_t count,
                         Arranged result) {
  for (std::int64_t id = thread_index(); id <= count; id += thread_count()) {
    const std::int64_t offset = first_not_below(sorted, rows, id);
    result.offsets[id] = offset;
    if (id != count) continue;
    *result.verdict = {count, offset == rows ? kernel::Fault::None : kernel::Fault::IdOutside};
  }
}

class RowSorter {
 public:
  RowSorter(std::int64_t rows, std::int64_t* index, Launcher& launcher)
      : launcher_(launcher),
        rows_(rows),
        destination_(index),
        keys_(launcher.take<std::uint64_t>(rows), launcher.take<std::uint64_t>(rows)),
        index_(index, launcher.take<std::int64_t>(rows)) {}

  const std::uint64_t* keys() { return keys_.Current(); }
  const std::int64_t* index() { return index_.Current(); }

  /// Ties stay in input order if `afresh`, and otherwise as the last sort left them.
  void sort(const SortKey& by, bool afresh) {
    if (rows_ == 0) return;
    launcher_.launch(fetch_keys, rows_, by, rows_, afresh, index_.Current(), keys_.Current());
    const int bits = static_cast<int>(std::bit_width(by.most | 1));
    launcher_.call([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceRadixSort::SortPairs(storage, bytes, keys_, index_, rows_, 0, bits, stream);
    });
  }

  /// Leaves the rows in the caller's index by segment, and within each by the order column.
  void sort_into_segments(const SortKey& segment, const Arrangement& arrangement) {
    const bool is_ordered = arrangement.columns.size() > 1;
    if (is_ordered) sort(SortKey::whole(Keys(arrangement.columns[1])), true);
    sort(segment, !is_ordered);
    if (index() != destination_) launcher_.launch(copy_index, rows_, index(), rows_, destination_);
  }

 private:
  Launcher& launcher_;
  std::int64_t rows_;
  std::int64_t* destination_;
  cub::DoubleBuffer<std::uint64_t> keys_;
  cub::DoubleBuffer<std::int64_t> index_;
};

/// Sorting by first row is what numbers the groups by first appearance.
inline void arrange_groups(const Arrangement& arrangement, const Arranged& result,
                           Launcher& launcher) {
  const std::int64_t rows = arrangement.rows;
  RowSorter sorter(rows, result.index, launcher);
  auto* const labels = launcher.take<std::uint64_t>(rows);
  sorter.sort(SortKey::whole(Keys(arrangement.columns[0])), true);
  launcher.launch(label_rows, rows, sorter.keys(), sorter.index(), rows, labels);
  sorter.sort_into_segments({Keys(Column(labels, rows)), 0, static_cast<std::uint64_t>(rows)},
                            arrangement);
  arrange_runs(Keys(Column(sorter.keys(), rows)), false, arrangement, result, launcher);
}

inline void arrange_ids(const Arrangement& arrangement, const Arranged& result,
                        Launcher& launcher) {
  const Keys ids(arrangement.columns[0]);
  RowSorter sorter(arrangement.rows, result.index, launcher);
  sorter.sort_into_segments({ids, ids.zero(), static_cast<std::uint64_t>(arrangement.count)},
                            arrangement);
  launcher.launch(find_ids, arrangement.count + 1, sorter.keys(), arrangement.rows,
                  arrangement.count, result);
}

}  // namespace scanjit::engine
