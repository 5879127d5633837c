// A stream's table of keys is on the host, wherever its batches are.
#include "engine/core/convert.hpp"
#include "engine/files/wording.hpp"
#include "engine/request/columns.hpp"
#include "engine/segments/key_columns.hpp"
#include "engine/stream/core.hpp"
#include "runtime/cuda/stream.hpp"

namespace scanjit::stream {

Memory::Memory(const Plan& plan)
    : key_names(plan.options.key_names), states(plan.variables), past(plan.past.size()) {
  if (!plan.options.key_names.empty()) key_types.emplace(plan.options.key_names.size());
}

HostKeys::HostKeys(const StreamKeys& keys, const Memory& memory, CUstream_st* stream)
    : given_(keys.columns()) {
  if (memory.key_types && memory.key_types->size() != given_.size()) {
    engine::refuse("segments", "the stream's keys have {}, not {}",
                   files::count_of(memory.key_types->size(), "column"), given_.size());
  }
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const auto* numbers = std::get_if<Column>(&given_[i].values);
    const Device device = numbers != nullptr ? engine::home_of(*numbers) : Device::cpu();
    if (!device.is_cuda()) continue;
    if (copied_.empty()) copied_ = given_;
    wait_for(device, stream);
    copied_[i].values = Column(memory_.emplace_back(*numbers, Device::cpu()));
  }
  if (!given_.empty()) rows_ = engine::check_keys(columns());
}

std::vector<std::optional<Type>> types_of(const KeyColumns& keys) {
  std::vector<std::optional<Type>> types;
  for (const KeyColumn& column : keys) {
    const auto* numbers = std::get_if<Column>(&column.values);
    types.push_back(numbers != nullptr ? std::optional(numbers->type()) : std::nullopt);
  }
  return types;
}

// Two texts are two keys in any batch, so only a value can be in doubt.
std::vector<KeySlot> find_slots(const Memory& memory, const HostKeys& keys) {
  std::vector<KeySlot> slots(keys.rows());
  if (slots.empty()) return slots;
  memory.keys.find(keys.columns(), slots);
  const std::optional<files::Doubt> doubt = memory.spellings.match(keys.columns(), slots);
  if (doubt && !doubt->is_text) {
    engine::refuse(
        "state",
        "the key {} may or may not be the loaded state's {}; write them alike, or erase that one",
        doubt->key, doubt->saved);
  }
  return slots;
}

void wait_for(Device device, CUstream_st* stream) {
  if (!device.is_cuda()) return;
  const auto done = runtime::cuda::Submission(device.ordinal(), stream, nullptr).completion();
  done->wait();
}

}  // namespace scanjit::stream
