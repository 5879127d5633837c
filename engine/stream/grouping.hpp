// The keys of one batch, numbered from 0 by first appearance, and the rows that each has.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/segments/key_map.hpp"
#include "scanjit/request.hpp"

namespace scanjit::stream {

using engine::KeySlot;

/// It lasts from push to push, so that a push allocates nothing for it.
class Grouping {
 public:
  /// Adds the new keys to `map`, on trial, as `KeyMap::add` does.
  void find(engine::KeyMap& map, const KeyColumns& keys, std::size_t rows,
            std::span<const KeySlot> aliases);
  /// For rows with no key, whose state is in slot 0. They get `ids` only if those are `needed`.
  void find_one(std::size_t rows, bool needed);

  [[nodiscard]] std::size_t keys() const { return to_.size(); }
  [[nodiscard]] std::span<const std::uint32_t> ids() const { return ids_; }
  /// Where each key's state is, and where it goes. A new key reads slot 0.
  [[nodiscard]] std::span<const KeySlot> from() const { return from_; }
  [[nodiscard]] std::span<const KeySlot> to() const { return to_; }

  /// After `sort`, a key's rows in the order of the scan. `order` is in host memory.
  void sort(std::optional<Column> order, Direction direction);
  [[nodiscard]] std::span<const std::size_t> rows_of(std::size_t key) const {
    return std::span(rows_).subspan(offsets_[key], offsets_[key + 1] - offsets_[key]);
  }

 private:
  std::vector<std::uint32_t> ids_;
  std::vector<KeySlot> from_;
  std::vector<KeySlot> to_;
  std::vector<std::uint32_t> marks_;  ///< By slot. Within `find`, one more than its key's id.
  std::vector<std::size_t> offsets_;
  std::vector<std::size_t> rows_;
};

}  // namespace scanjit::stream
