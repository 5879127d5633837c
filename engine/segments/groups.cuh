// Groups and ids on a GPU: each row gets its segment's number, and those are sorted. Every kernel
// that only shuffled rows need looks at the verdict first, so the host never waits.
#pragma once

#include <cub/device/device_radix_sort.cuh>

#include "engine/segments/id_sort.cuh"
#include "engine/segments/key_table.cuh"

namespace scanjit::engine {

__global__ void list_rows(Keys order, std::int64_t rows, std::uint64_t* keys, unsigned* listed) {
  for (std::int64_t row = thread_index(); row < rows; row += thread_count()) {
    keys[row] = order[row];
    listed[row] = static_cast<unsigned>(row);
  }
}

/// Lists the rows by increasing value, with ties as they lie.
inline void order_rows(const Keys& order, const Route& route, Launcher& launcher) {
  const Launcher::Scope scope(launcher);
  auto* const listed = launcher.take<unsigned>(route.rows);
  auto* const keys = launcher.take<std::uint64_t>(route.rows);
  launcher.launch(list_rows, route.rows, order, route.rows, keys, listed);
  launcher.call([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys,
                                           static_cast<std::uint64_t*>(route.spare), listed,
                                           route.order, route.rows, 0, order.bits(), stream);
  });
}

__global__ void trust_ids(std::int64_t count, bool is_ordered, kernel::Verdict* verdict) {
  if (thread_index() == 0) *verdict = {count, kernel::Fault::None, !is_ordered};
}

/// Corrects that verdict.
__global__ void read_ids(Keys given, std::int64_t rows, std::uint64_t count, const unsigned* order,
                         unsigned* ids, kernel::Verdict* verdict) {
  bool fit = true;
  bool ascend = true;
  for_each_batched(
      rows, [&](std::int64_t at) { return given.integer(order != nullptr ? order[at] : at); },
      [&](std::int64_t at, std::uint64_t id) {
        fit &= id < count;
        ascend = ascend && (at == 0 || given.integer(at - 1) <= id);
        ids[at] = static_cast<unsigned>(id);
      });
  if (__syncthreads_or(!fit) && threadIdx.x == 0) verdict->fault = kernel::Fault::IdOutside;
  if (__syncthreads_or(!ascend) && threadIdx.x == 0) verdict->packed = false;
}

__global__ void index_packed_rows(std::int64_t rows, Arranged result) {
  if (!result.verdict->packed) return;
  for (std::int64_t row = thread_index(); row < rows; row += thread_count())
    result.index[row] = row;
}

inline void arrange_groups(const Arrangement& arrangement, const Arranged& result,
                           Launcher& launcher) {
  const std::int64_t rows = arrangement.rows;
  const Route route(arrangement, result.verdict, launcher);
  const bool is_ordered = arrangement.columns.size() > 1;
  if (is_ordered) order_rows(Keys(arrangement.columns[1]), route, launcher);
  auto* const ids = static_cast<unsigned*>(route.spare);
  if (arrangement.form == Segments::Form::Groups) {
    number_keys(arrangement, route.order, ids, result, launcher);
  } else {
    launcher.launch(trust_ids, 1, arrangement.count, is_ordered, result.verdict);
    launcher.launch(read_ids, rows, Keys(arrangement.columns[0]), rows, arrangement.count,
                    route.order, ids, result.verdict);
  }
  sort_ids(arrangement, route, result, launcher);
  if (result.index == nullptr) return;
  launcher.launch(index_packed_rows, rows, rows, result);
  follow_route<std::uint64_t>(route, {}, result.index, /*returns=*/false, launcher);
}

}  // namespace scanjit::engine
