// Places columns in a tile and levels in a descriptor.
#include "engine/codegen/layout.hpp"

#include <algorithm>
#include <utility>

#include "templates/common/types.hpp"

namespace scanjit::engine {

using kernel::divide_up;

Staging stage_columns(const Bound& bound, bool in_bands) {
  Staging staging{.input_offsets = std::vector<int>(bound.inputs.size()),
                  .output_offsets = std::vector<int>(bound.outputs.size())};
  for (int size = 8; size > 0; size /= 2) {
    const auto place = [&](const std::vector<BoundColumn>& columns, std::vector<int>& offsets) {
      int end = staging.row_bytes;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const Slot& slot = columns[i].slot;
        if (in_bands && (slot.is_written() || slot.is_per_segment())) continue;
        if (bound.adjoint && slot.source != Slot::Source::Row) continue;
        if (slot.stored_bytes() == size) offsets[i] = std::exchange(end, end + size);
      }
      return end;
    };
    staging.row_bytes = std::max(place(bound.inputs, staging.input_offsets),
                                 place(bound.outputs, staging.output_offsets));
    if (staging.row_bytes > 0) staging.widest = std::max(staging.widest, size);
  }
  staging.moved_bytes = staging.row_bytes;
  for (const ir::Expr value : bound.derived) {
    staging.derived_offsets.push_back(staging.row_bytes);
    staging.row_bytes += ir::size_of(value->type);
  }
  return staging;
}

int trail_bytes(const Bound& bound) {
  std::vector<int> sizes;
  for (const analysis::Field& variable : bound.plan.op.state)
    sizes.push_back(ir::size_of(variable.type));
  return bound.adjoint.value().recalled.empty() ? 0 : analysis::struct_bytes(sizes);
}

int map_fields(const Bound& bound) {
  return static_cast<int>(bound.adjoint.value().map.value().identity.size());
}

int descriptor_words(const Level& level, const Variant& variant) {
  // A GPU's words hold 4 bytes beside a tag, and go in pairs. A CPU's follow one word of flag.
  return variant.is_cuda() ? 2 * divide_up(std::max(level.map_bytes, level.state_bytes), 8)
                           : 1 + divide_up(level.state_bytes, 8);
}

}  // namespace scanjit::engine
