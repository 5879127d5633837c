// Numbers keys by first appearance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/core/cancellation.hpp"

namespace scanjit::engine {

/// A flat table with linear probing. A row costs several times as much in `std::unordered_map`.
class Numbering {
 public:
  /// A large table takes seconds to grow, and checks `cancellation` meanwhile.
  explicit Numbering(Cancellation* cancellation = nullptr) : cancellation_(cancellation) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  std::int64_t operator()(std::uint64_t key) {
    Entry& entry = find(key);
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

  Entry& find(std::uint64_t key) {
    constexpr std::uint64_t kGolden = 0x9e37'79b9'7f4a'7c15;
    // One product alone would pile up keys whose step is near a Fibonacci number.
    const std::uint64_t mixed = key * kGolden;
    std::size_t at = (mixed ^ mixed >> 32) * kGolden >> (64 - bits_);
    while (entries_[at].number >= 0 && entries_[at].key != key)
      at = (at + 1) & (entries_.size() - 1);
    return entries_[at];
  }

  void grow() {
    // A table that fits the cache is kept sparse, since a second probe is a missed branch.
    bits_ += bits_ < 14 ? 4 : 1;
    const std::vector<Entry> old = std::exchange(entries_, {});
    resize(entries_, std::size_t{1} << bits_, cancellation_);
    for_each_index(std::ssize(old), cancellation_, [&](std::int64_t at) {
      if (old[at].number >= 0) find(old[at].key) = old[at];
    });
  }

  Cancellation* cancellation_;
  int bits_ = 6;
  std::int64_t size_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(std::size_t{1} << bits_);
};

}  // namespace scanjit::engine
