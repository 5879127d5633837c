// Gives slots to keys that outlive their tables. `KeyIndex` and `Stream` are built on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/segments/key_code.hpp"

namespace scanjit::engine {

/// From 1. Slot 0 is no key's.
using KeySlot = std::uint32_t;

/// A flat table with linear probing. Columns must have passed `check_keys`, and be as many each
/// time.
class KeyMap {
 public:
  /// How many keys there are, and one more than the greatest slot that any has had.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t slots() const { return codes_.size(); }

  /// Each row's slot, or 0.
  void find(const KeyColumns& keys, std::span<KeySlot> slots) const;
  /// The same, but a new key gets a slot, by preference that of an erased one. It is on trial until
  /// `commit` or `roll_back`, one of which has to follow even an exception.
  /// `aliases` is empty, or has for each row the slot that it gets in place of a new one, or 0.
  void add(const KeyColumns& keys, std::span<KeySlot> slots, std::span<const KeySlot> aliases = {});
  [[nodiscard]] std::span<const KeySlot> on_trial() const { return on_trial_; }
  void commit() noexcept { on_trial_.clear(); }
  void roll_back() noexcept;

  [[nodiscard]] bool holds(KeySlot slot) const { return !codes_[slot].is_free(); }
  void erase(KeySlot slot) noexcept;

  /// The text of each column of a slot's key.
  [[nodiscard]] std::vector<std::string> cells(KeySlot slot, std::size_t columns) const;

 private:
  struct Entry {
    std::uint64_t low = 0;
    std::uint32_t high = 0;
    KeySlot slot = 0;
  };

  [[nodiscard]] std::size_t home_of(KeyCode code) const { return code.hash() >> (64 - bits_); }
  [[nodiscard]] std::size_t after(std::size_t at) const { return (at + 1) & (entries_.size() - 1); }
  [[nodiscard]] KeySlot probe(KeyCode code, std::string_view text) const;
  template <class Missing>
  void look_up(const KeyColumns& keys, std::span<KeySlot> slots, Missing missing) const;
  KeySlot insert(KeyCode code, std::string_view text);
  void place(KeyCode code, KeySlot slot);

  int bits_ = 6;
  std::size_t size_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(std::size_t{1} << bits_);
  std::vector<KeyCode> codes_{KeyCode::free(0)};  ///< By slot. Free ones form a list.
  std::vector<std::string> long_texts_;           ///< By slot, as far as any is long.
  KeySlot first_free_ = 0;
  std::vector<KeySlot> on_trial_;
};

}  // namespace scanjit::engine
