// Places columns in a tile and levels in a descriptor.
#include "engine/codegen/layout.hpp"

#include <algorithm>
#include <map>

#include "templates/common/types.hpp"

namespace scanjit::engine {

using kernel::divide_up;

Staging stage_columns(const Bound& bound) {
  Staging staging;
  const auto append = [&](int size) {
    staging.widest = std::max(staging.widest, size);
    staging.row_bytes += size;
    return staging.row_bytes - size;
  };
  std::multimap<int, int> offsets_by_size;
  for (const BoundColumn& input : bound.inputs) {
    const int size = input.slot.stored_bytes();
    staging.input_offsets.push_back(offsets_by_size.emplace(size, append(size))->second);
  }
  for (const BoundColumn& output : bound.outputs) {
    const int size = output.slot.stored_bytes();
    const auto reused = offsets_by_size.extract(size);
    staging.output_offsets.push_back(reused ? reused.mapped() : append(size));
  }
  return staging;
}

int descriptor_words(const Level& level, const Variant& variant) {
  // A GPU's words hold 4 bytes beside a tag, and go in pairs. A CPU's follow one word of flag.
  return variant.is_cuda() ? 2 * divide_up(std::max(level.map_bytes, level.state_bytes), 8)
                           : 1 + divide_up(level.state_bytes, 8);
}

}  // namespace scanjit::engine
