// Questions about a signature's slots.
#include "analysis/transforms/signature.hpp"

namespace scanjit::analysis {

Signature Signature::ordinary(const Operator& op) {
  Signature signature;
  const auto add = [](std::vector<Slot>& slots, const auto& fields, Slot::Role role,
                      Slot::Source source) {
    for (int index = 0; const auto& field : fields)
      slots.push_back({role, index++, field.type, source});
  };
  add(signature.columns, op.columns, Slot::Role::Input, Slot::Source::Row);
  add(signature.columns, op.outputs, Slot::Role::Output, Slot::Source::Row);
  std::erase_if(signature.columns, [&](const Slot& slot) {
    return slot.is_written() ? op.nullable && slot.index + 1 == std::ssize(op.outputs)
                             : op.gaps && slot.index == op.gaps->present;
  });
  add(signature.scalars, op.parameters, Slot::Role::Parameter, Slot::Source::Run);
  return signature;
}

bool Signature::has_initial_state() const {
  return has([](const Slot& slot) {
    return slot.role == Slot::Role::InitialState || slot.role == Slot::Role::InitialStarted;
  });
}

bool Signature::has_final_state() const {
  return snapshot_rows > 0 ||
         has([](const Slot& slot) { return slot.role == Slot::Role::FinalState; });
}

bool Signature::has_segment_outputs() const {
  return has([](const Slot& slot) { return slot.is_written() && slot.is_per_segment(); });
}

bool Signature::sums_bands() const {
  return has([](const Slot& slot) { return slot.source == Slot::Source::Band; });
}

}  // namespace scanjit::analysis
