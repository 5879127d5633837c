// Rows are looked up a block at a time: first each one's entry is fetched, and then it is read.
#include "engine/segments/key_map.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>
#include <utility>

#include "engine/core/convert.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine {

KeySlot KeyMap::probe(KeyCode code, std::string_view text) const {
  for (std::size_t at = home_of(code);; at = after(at)) {
    const auto [low, high, slot] = entries_[at];
    if (slot == 0) return 0;
    if (low == code.low && high == code.high && (!code.is_long() || long_texts_[slot] == text))
      return slot;
  }
}

template <class Missing>
void KeyMap::look_up(const KeyColumns& keys, std::span<KeySlot> slots, Missing missing) const {
  KeyBlock block;
  std::array<std::size_t, KeyBlock::kRows> homes;  // NOLINT(*-member-init)
  const auto search = [&](std::size_t i, std::size_t row) __attribute__((noinline)) {
    KeySlot slot = probe(block.code(i), block.text(i));
    if (slot != 0) return slot;
    if (const auto other = respelled_key(keys, row)) slot = probe(KeyCode::of(*other), *other);
    return slot != 0 ? slot : missing(row, block.code(i), block.text(i));
  };
  for (std::size_t first = 0; first < slots.size(); first += KeyBlock::kRows) {
    const std::size_t rows = std::min(KeyBlock::kRows, slots.size() - first);
    block.read(keys, first, rows);
    for (std::size_t i = 0; i < rows; ++i) {
      homes[i] = home_of(block.code(i));
      __builtin_prefetch(&entries_[homes[i]]);
    }
    for (std::size_t i = 0; !long_texts_.empty() && i < rows; ++i) {
      const KeySlot slot = entries_[homes[i]].slot;
      if (slot < long_texts_.size()) __builtin_prefetch(long_texts_[slot].data());
    }
    // If the table grows meanwhile, a stale home only leads to the search.
    for (std::size_t i = 0; i < rows; ++i) {
      const auto [low, high, slot] = entries_[homes[i]];
      const KeyCode code = block.code(i);
      const bool is_there = low == code.low && high == code.high && slot != 0 && !code.is_long();
      slots[first + i] = is_there ? slot : search(i, first + i);
    }
  }
}

void KeyMap::find(const KeyColumns& keys, std::span<KeySlot> slots) const {
  look_up(keys, slots, [](std::size_t, KeyCode, std::string_view) { return KeySlot{0}; });
}

void KeyMap::add(const KeyColumns& keys, std::span<KeySlot> slots,
                 std::span<const KeySlot> aliases) {
  look_up(keys, slots, [&](std::size_t row, KeyCode code, std::string_view text) {
    return !aliases.empty() && aliases[row] != 0 ? aliases[row] : insert(code, text);
  });
}

void KeyMap::place(KeyCode code, KeySlot slot) {
  std::size_t at = home_of(code);
  while (entries_[at].slot != 0) at = after(at);
  entries_[at] = {code.low, code.high, slot};
}

// Whatever can fail comes before the key takes its slot.
KeySlot KeyMap::insert(KeyCode code, std::string_view text) {
  // A table that fits the cache is kept sparse, since a second probe is a missed branch.
  if ((bits_ < 15 ? 8 : 2) * (size_ + 1) > entries_.size()) {
    std::vector<Entry> other;
    other.reserve(2 * entries_.size());
    runtime::host::prefer_huge_pages(reinterpret_cast<char*>(other.data()),
                                     other.capacity() * sizeof(Entry));
    other.resize(2 * entries_.size());
    entries_.swap(other);
    ++bits_;
    for (const Entry& entry : other) {
      if (entry.slot != 0) place({entry.low, entry.high}, entry.slot);
    }
  }
  if (first_free_ == 0) {
    if (slots() == std::numeric_limits<KeySlot>::max())
      refuse("too-large", "there cannot be more than {} keys", size_);
    codes_.push_back(KeyCode::free(0));
    first_free_ = static_cast<KeySlot>(slots() - 1);
  }
  const KeySlot slot = first_free_;
  if (code.is_long()) {
    long_texts_.resize(slots());
    long_texts_[slot] = text;
  }
  on_trial_.push_back(slot);
  first_free_ = static_cast<KeySlot>(std::exchange(codes_[slot], code).low);
  place(code, slot);
  ++size_;
  return slot;
}

void KeyMap::roll_back() noexcept {
  for (const KeySlot slot : on_trial_ | std::views::reverse) erase(slot);
  on_trial_.clear();
}

// Later entries move up into the hole, so that no probe ever passes a tombstone.
void KeyMap::erase(KeySlot slot) noexcept {
  std::size_t hole = home_of(codes_[slot]);
  while (entries_[hole].slot != slot) hole = after(hole);
  const std::size_t mask = entries_.size() - 1;
  for (std::size_t at = after(hole); entries_[at].slot != 0; at = after(at)) {
    const std::size_t home = home_of({entries_[at].low, entries_[at].high});
    if (((at - home) & mask) >= ((at - hole) & mask))
      entries_[std::exchange(hole, at)] = entries_[at];
  }
  entries_[hole] = {};
  if (codes_[slot].is_long()) std::string().swap(long_texts_[slot]);
  codes_[slot] = KeyCode::free(std::exchange(first_free_, slot));
  --size_;
}

std::vector<std::string> KeyMap::cells(KeySlot slot, std::size_t columns) const {
  return split_key(codes_[slot].is_long() ? long_texts_[slot] : codes_[slot].text(), columns);
}

}  // namespace scanjit::engine
