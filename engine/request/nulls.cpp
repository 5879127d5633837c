// A bitmap's view is its column's own, counted in bits.
#include "engine/request/nulls.hpp"

#include <algorithm>

#include "engine/core/bitmap.hpp"
#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"

namespace scanjit::engine {

Column bitmap_of(const Input& input) {
  const auto [bits, offset] = input.validity;
  if (offset > kMaxRows)
    refuse("column-length", "the validity of input '{}' cannot start at bit {}", input.name,
           offset);
  const std::size_t rows = std::min(input.column.size(), kMaxRows);
  return {bits + offset / 8, rows == 0 ? 0 : (offset % 8 + rows + 7) / 8};
}

void add_validity(const analysis::Operator& op, std::size_t position, const Input& input,
                  Job& job) {
  const Slot slot = job.signature().columns[position];
  const Column column = input.column;
  if (!op.gaps && !ir::is_float(slot.type)) {
    constexpr const char* kAdvice = "fill or drop them, or set nulls to 'skip' or 'hold'";
    if (job.device.is_cuda()) {
      refuse("null", "input '{}' may have nulls and is not floating-point; {}", input.name,
             kAdvice);
    }
    if (const std::size_t nulls = count_nulls(input.validity, column.size()); nulls > 0) {
      refuse("null", "input '{}' has nulls ({}) and is not floating-point; {}", input.name, nulls,
             kAdvice);
    }
    return;
  }
  if (column.stride() == 0 && column.size() > 1)
    refuse("column-address", "input '{}' has a stride of 0, so it can have no validity",
           input.name);

  const std::int64_t step = column.stride() != 0 ? column.stride() : 1;
  Job::View view = job.views[position];
  const std::int64_t first = (reinterpret_cast<std::intptr_t>(view.data) -
                              reinterpret_cast<std::intptr_t>(column.data())) /
                             static_cast<std::int64_t>(size_of(column.type())) / step;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a kernel's `Bit` has such addresses.
  view.data = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(input.validity.bits) * 8 +
                                      input.validity.offset + first);
  view.stride /= step;
  for (std::int64_t& stride : view.across) stride /= step;
  job.add({Slot::Role::Validity, slot.index, ir::Type::Bool, slot.source, Slot::Encoding::Bit},
          bitmap_of(input), view);
}

void check_nulls(const analysis::Operator& op, const Job& job) {
  const Request& request = job.request;
  const bool may_miss = op.gaps && job.signature().has([](const Slot& slot) {
    return slot.role == Slot::Role::Validity ||
           (slot.role == Slot::Role::Input && ir::is_float(slot.type));
  });
  const bool may_lack_rows = request.window && request.window->min_rows > 1;
  if (request.null_flags || op.keep || (!may_miss && !may_lack_rows)) return;
  for (std::size_t i = 0; i < job.columns.size(); ++i) {
    const Slot& slot = job.signature().columns[i];
    if (slot.role != Slot::Role::Output || ir::is_float(slot.type) || job.columns[i].size() == 0)
      continue;
    refuse("null",
           "output '{}' is {}, which has no NaN, but it can be null, with 'hold' too; ask for the "
           "null flags",
           op.outputs[slot.index].name, to_string(to_public(slot.type)));
  }
}

}  // namespace scanjit::engine
