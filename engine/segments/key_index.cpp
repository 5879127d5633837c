// The public `KeyIndex`. It erases no key, so its slots are in order of first appearance.
#include "engine/core/convert.hpp"
#include "engine/segments/key_columns.hpp"
#include "engine/segments/key_map.hpp"

namespace scanjit {

struct KeyIndex::Known {
  std::size_t columns = 0;
  engine::KeyMap map;
};

KeyIndex::KeyIndex() = default;
KeyIndex::KeyIndex(KeyIndex&&) noexcept = default;
KeyIndex& KeyIndex::operator=(KeyIndex&&) noexcept = default;
KeyIndex::~KeyIndex() = default;

std::vector<std::int64_t> KeyIndex::add(const KeyColumns& keys) {
  return engine::guarded([&] {
    std::vector<engine::KeySlot> slots(engine::check_keys(keys));
    std::vector<std::int64_t> ids(slots.size());
    if (!known_) known_ = std::make_unique<Known>(Known{keys.size(), {}});
    if (keys.size() != known_->columns) {
      engine::refuse("segments", "the index's keys have {} columns, not {}", known_->columns,
                     keys.size());
    }
    try {
      known_->map.add(keys, slots);
    } catch (...) {
      known_->map.roll_back();
      throw;
    }
    known_->map.commit();
    for (std::size_t row = 0; row < ids.size(); ++row) ids[row] = slots[row] - 1;
    return ids;
  });
}

std::size_t KeyIndex::size() const { return known_ ? known_->map.size() : 0; }

}  // namespace scanjit
