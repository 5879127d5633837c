// Numbers keys by first appearance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/core/cancellation.hpp"
#include "engine/segments/keys.hpp"

namespace scanjit::engine {

/// A flat table with linear probing. A row costs several times as much in `std::unordered_map`.
class Numbering {
 public:
  /// A large table takes seconds to grow, and checks `cancellation` meanwhile.
  explicit Numbering(Cancellation* cancellation = nullptr) : cancellation_(cancellation) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// -1 for a key that has no number yet.
  [[nodiscard]] std::int64_t find(std::uint64_t key) const { return entries_[slot_of(key)].number; }

  std::int64_t operator()(std::uint64_t key) {
    Entry& entry = entries_[slot_of(key)];
    if (entry.number >= 0) return entry.number;
    entry = {key, size_++};
    if (2 * size_ > std::ssize(entries_)) grow();
    return size_ - 1;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::int64_t number = -1;
  };

  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    std::size_t at = scramble(key) >> (64 - bits_);
    while (entries_[at].number >= 0 && entries_[at].key != key)
      at = (at + 1) & (entries_.size() - 1);
    return at;
  }

  void grow() {
    // A table that fits the cache is kept sparse, since a second probe is a missed branch.
    bits_ += bits_ < 14 ? 4 : 1;
    const std::vector<Entry> old = std::exchange(entries_, {});
    resize(entries_, std::size_t{1} << bits_, cancellation_);
    for_each_index(std::ssize(old), cancellation_, [&](std::int64_t at) {
      if (old[at].number >= 0) entries_[slot_of(old[at].key)] = old[at];
    });
  }

  Cancellation* cancellation_;
  int bits_ = 6;
  std::int64_t size_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(std::size_t{1} << bits_);
};

}  // namespace scanjit::engine
