// Only the slots that a batch touches are read or cleared.
#include "engine/stream/grouping.hpp"

#include <algorithm>
#include <numeric>

namespace scanjit::stream {

void Grouping::find(engine::KeyMap& map, const KeyColumns& keys, std::size_t rows,
                    std::span<const KeySlot> aliases) {
  ids_.resize(rows);
  map.add(keys, ids_, aliases);
  marks_.resize(map.slots());
  to_.resize(std::min(rows, map.size()) + 1);
  from_.reserve(to_.size());

  // Whether a key has come before is anyone's guess, so there is no branch on it.
  std::uint32_t* const marks = marks_.data();
  KeySlot* const slots = to_.data();
  std::uint32_t count = 0;
  for (std::uint32_t& id : ids_) {
    const KeySlot slot = slots[count] = id;
    const std::uint32_t known = marks[slot];
    const std::uint32_t is_first = known == 0 ? 1 : 0;
    count += is_first;
    marks[slot] = known + is_first * count;
    id = marks[slot] - 1;
  }
  to_.resize(count);
  from_.assign(to_.begin(), to_.end());
  for (const KeySlot slot : map.on_trial()) from_[marks[slot] - 1] = 0;
  for (const KeySlot slot : to_) marks[slot] = 0;
}

void Grouping::find_one(std::size_t rows, bool needed) {
  ids_.assign(needed ? rows : 0, 0);
  from_ = to_ = {0};
}

void Grouping::sort(std::optional<Column> order, Direction direction) {
  offsets_.assign(keys() + 2, 0);
  for (const std::uint32_t id : ids_) ++offsets_[id + std::size_t{2}];
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  rows_.resize(ids_.size());
  for (std::size_t row = 0; row < ids_.size(); ++row)
    rows_[offsets_[ids_[row] + std::size_t{1}]++] = row;

  for (std::size_t key = 0; (order || direction == Direction::Reverse) && key < keys(); ++key) {
    const auto own = std::span(rows_).subspan(offsets_[key], offsets_[key + 1] - offsets_[key]);
    if (order) {
      std::ranges::sort(own, {}, [ranks = engine::Keys(*order)](std::size_t row) {
        return std::pair(ranks[static_cast<std::int64_t>(row)], row);
      });
    }
    if (direction == Direction::Reverse) std::ranges::reverse(own);
  }
}

}  // namespace scanjit::stream
