// The plain loop over groups whose rows are shuffled. Following one group would fetch a cache line
// for each of its rows, so this takes the rows as they lie, with a state for each group.
//
// Threads take consecutive blocks of rows, and the groups are dealt into sets. A thread runs its
// block's rows of one set as soon as the block before is done with that set. So rows stay in one
// thread's cache, and only states pass between threads.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/common/in_place.hpp"
#include "templates/cpu/descriptor.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// All zeros before its first row.
template <class Op>
struct Group {
  typename Op::InPlace::Scalars scalars;
  typename Op::InPlace::Arrays arrays;
  bool started;
};

/// One thread's block, with its rows sorted by set.
template <class Op>
class GroupBlock {
 public:
  GroupBlock(const Run<Op>& run, Group<Op>* groups) : run_(run), groups_(groups) {
    for (int at = 0; at < kGroupBlockRows && at < run.problem.rows; ++at) order_[at] = uint16_t(at);
  }

  void run(int64_t block) {
    const Problem& problem = run_.problem;
    const int64_t first = problem.slab_begin + block * kGroupBlockRows;
    const int size = int(lesser<int64_t>(kGroupBlockRows, problem.slab_end - first));
    ends_[0] = size;
    if (problem.group_sets > 1) deal(first, size);
    for (int set = 0, begin = 0; set < problem.group_sets; ++set) {
      if (block > 0) await_count(problem, problem.strand_tickets + block - 1, uint32_t(set) + 1);
      while (begin < ends_[set]) {
        const int end = int(lesser<int64_t>(begin + kCheckpointRows<Op>, ends_[set]));
        count_rows<Op>(problem, end - begin);
        run_rows(first, begin, end);
        begin = end;
      }
      __atomic_store_n(problem.strand_tickets + block, set + 1, __ATOMIC_RELEASE);
    }
  }

 private:
  // Past this, states are asked for some rows ahead.
  static constexpr int64_t kCachedBytes = 1 << 18;
  static constexpr int kAhead = 16;

  static constexpr int kLineRows = 8;

  // A set's rows are too irregular for the processor's own prefetcher.
  void fetch(int64_t row) const {
    const auto fetch_from = [&]<class C>(C column) {
      if (C::kPerRow && !C::kBits) __builtin_prefetch(run_.columns.address(column, row), 0, 2);
    };
    Op::Inputs::each(fetch_from);
    Op::Outputs::each(fetch_from);
  }

  // Groups that share a cache line go to one set, if there are enough of them.
  void deal(int64_t first, int size) {
    const Problem& problem = run_.problem;
    const int sets = problem.group_sets;
    const int shift = problem.live_segments() >= 8 * sets ? 3 : 0;
    const auto set_of = [&, ids = problem.placement.ids, rows = problem.rows](int at) {
      return ids[Op::Cursor::directed(first + at, rows)] >> shift & (sets - 1);
    };
    for (int set = 0; set < sets; ++set) ends_[set] = 0;
    for (int line = 0; line < size; line += kLineRows) {
      fetch(Op::Cursor::directed(first + line, problem.rows));
      for (int at = line; at < lesser(line + kLineRows, size); ++at) ++ends_[set_of(at)];
    }
    for (int set = 0, begin = 0; set < sets; ++set) {
      const int count = ends_[set];
      ends_[set] = begin;
      begin += count;
    }
    for (int at = 0; at < size; ++at) order_[ends_[set_of(at)]++] = uint16_t(at);
  }

  [[gnu::noinline]] void run_rows(int64_t first, int begin, int end) const {
    // Copies, which the stores to the outputs cannot alias.
    const Columns<Op> columns = run_.columns;
    const typename Op::Uniforms uniforms = run_.uniforms;
    const uint32_t* const ids = run_.problem.placement.ids;
    const int64_t rows = run_.problem.rows;
    Group<Op>* const groups = groups_;
    const auto row_at = [&](int at) { return Op::Cursor::directed(first + order_[at], rows); };
    const bool cached = run_.problem.live_segments() * sizeof *groups <= kCachedBytes;
    for (int at = begin, ahead = cached ? 0 : end - kAhead; at < end; ++at) {
      if (at < ahead) __builtin_prefetch(groups + ids[row_at(at + kAhead)], 1);
      const int64_t row = row_at(at);
      Place place{row, row, ids[row], /*last=*/false};
      Group<Op>& group = groups[place.segment];
      const InPlaceState<Op> state{group.scalars, group.arrays};
      const auto values = columns.load(place);
      const bool head = !group.started;
      if (__builtin_expect(head, 0)) {
        state.enter(values, uniforms);
        group.started = true;
      }
      columns.store(place, state.run_row(values, head, uniforms));
      place.last = true;
      columns.store(place, state.conclude(values, uniforms), /*has_row=*/false);
    }
  }

  const Run<Op>& run_;
  Group<Op>* groups_;
  uint16_t order_[kGroupBlockRows];
  int ends_[kMostGroupSets];
};

/// Runs the slab, or if that is empty sees to the groups that have had no row. There are no
/// offsets. All threads share the room, which has a `Group` for each segment.
template <InPlaceOperator Op>
void run_groups(const Run<Op>& run, Group<Op>& first) {
  const Problem& problem = run.problem;
  Group<Op>* const groups = &first;
  WorkQueue queue(problem);
  if (problem.slab_begin == problem.slab_end) {
    return queue.for_each(
        problem.live_segments(),
        [&](int64_t segment) {
          if (!groups[segment].started) fill_empty(run, {0, 0, segment, true});
        },
        kGroupBlockRows);
  }
  GroupBlock<Op> own(run, groups);
  queue.for_each(
      divide_up<int64_t>(problem.slab_end - problem.slab_begin, kGroupBlockRows),
      [&](int64_t block) { own.run(block); }, 1);
}

}  // namespace scanjit::kernel
