// The plain loop over many segments, with each vector lane on whole segments of its own. No state
// has to be found in advance, so it takes one pass, and gives the loop's bits.
//
// Lanes and scalar code may give a NaN different bits, so the offsets alone decide which runs a
// row.
#pragma once

#include "templates/common/ops.hpp"
#include "templates/common/row.hpp"
#include "templates/cpu/bits.hpp"
#include "templates/cpu/lane_shares.hpp"
#include "templates/cpu/loop.hpp"
#include "templates/cpu/transpose.hpp"
#include "templates/cpu/work_queue.hpp"

namespace scanjit::kernel {

/// A thread's rows in flight: a block from each lane, turned so that lanes lie side by side.
template <class Op>
struct LaneBlocks {
  static constexpr int kLanes = greater(Op::kLanes, kFewestLoopLanes);
  static constexpr int kRows = kLaneBlockRows;

  Table<typename Op::Row, typename Op::RowFields, kLanes> rows[kRows];
  Table<typename Op::Output, typename Op::OutputFields, kLanes> outputs[kRows];
  uint32_t heads[kRows];  ///< A bit for each lane.
  uint64_t unwanted[kRows];
};

/// For packed rows, with no `keep` and no value for each segment.
template <class Op>
class LaneLoop {
 public:
  using Blocks = LaneBlocks<Op>;

  /// Each lane takes the segments that start in its share of the rows from `begin` to `end`.
  LaneLoop(const Run<Op>& run, Blocks& blocks, int64_t begin, int64_t end)
      : run_(run), blocks_(blocks) {
    const int64_t share = divide_up<int64_t>(end - begin, kLanes);
    for (int lane = 0; lane < kLanes; ++lane) {
      left_[lane] = Span::of_segments_in(run.problem, lesser(begin + lane * share, end),
                                         lesser(begin + (lane + 1) * share, end));
      next_head_[lane] = left_[lane].begin;
    }
  }

  /// Lanes go on for as long as half of them have a block. Scalar code takes what is left.
  void run() {
    for (uint32_t busy = find_busy(); 2 * op::popcount(busy) >= kLanes; busy = find_busy()) {
      count_rows<Op>(run_.problem, kLanes * kRows);
      take_blocks(busy);
      Op::Inputs::each([&](auto column) { read(column); });
      step(typename Op::StateFields{}, typename Op::OutputFields{}, busy, blocks_.rows);
      Op::Outputs::each([&](auto column) { write(column, busy); });
    }
    for (int lane = 0; lane < kLanes; ++lane) finish(lane);
  }

 private:
  using State = typename Op::State;
  static constexpr int kLanes = Blocks::kLanes;
  static constexpr int kRows = Blocks::kRows;

  uint32_t find_busy() {
    uint32_t busy = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (left_[lane].end - left_[lane].begin < kRows) finish(lane);
      busy |= uint32_t{left_[lane].begin < left_[lane].end} << lane;
    }
    return busy;
  }

  void finish(int lane) {
    Span& span = left_[lane];
    if (span.begin == span.end) return;
    Progress<Op> progress(states_.get(lane));
    run_span(run_, span.moved(run_.problem.segments, span.begin, span.end), progress);
    span.begin = span.end;
  }

  // An idle lane reads the rows of a busy one.
  void take_blocks(uint32_t busy) {
    const Segments segments = run_.problem.segments;
    __builtin_memset(blocks_.heads, 0, sizeof blocks_.heads);
    for (int lane = 0; lane < kLanes; ++lane)
      firsts_[lane] = left_[(busy >> lane & 1) != 0 ? lane : op::countr_zero(busy)].begin;
    for (; busy != 0; busy &= busy - 1) {
      const int lane = int(op::countr_zero(busy));
      Span& span = left_[lane];
      span.begin += kRows;
      for (int64_t& head = next_head_[lane]; head < span.begin;
           head = segments.offset(++span.segment))
        blocks_.heads[head - firsts_[lane]] |= 1U << lane;
    }
  }

  template <class C>
  void read(C column) {
    auto* lanes = values_of(blocks_.rows[0], column);
    using T = __remove_pointer(decltype(lanes));
    bool dense = (__is_same(T, typename C::Stored) || __is_same(T, bool)) &&
                 run_.columns.views[C::kIndex].stride == 1;
    for (const int64_t first : firsts_) dense &= C::kLag == 0 || first >= C::kLag;
    if (!dense) {
      return for_elements(~0U, [&](int at, int lane, const Place& place) {
        values_of(blocks_.rows[at], column)[lane] = value_at(run_.columns.source(column, place));
      });
    }
    const void* chunks[kLanes];
    for (int lane = 0; lane < kLanes; ++lane)
      chunks[lane] = run_.columns.address(column, firsts_[lane]);
    [[maybe_unused]] uint8_t unpacked[C::kBits ? kLanes : 1][kRows];
    if constexpr (C::kBits) {
      for (int lane = 0; lane < kLanes; ++lane) {
        unpack_bits(static_cast<const Bit*>(chunks[lane]), kRows, unpacked[lane]);
        chunks[lane] = unpacked[lane];
      }
    }
    Transposer<sizeof(T), kRows, kLanes>::to_lanes(Scattered{chunks}, lanes,
                                                   sizeof blocks_.rows[0]);
    if constexpr (__is_same(T, bool) && !C::kBits) {
      for (auto& row : blocks_.rows) {
        auto* bytes = reinterpret_cast<uint8_t*>(values_of(row, column));
        for_lanes<kLanes>([&](int lane) { bytes[lane] = bytes[lane] != 0; });
      }
    }
  }

  template <class C>
  void write(C column, uint32_t busy) {
    if (!run_.columns.wanted(column)) return;
    const auto* lanes = values_of(blocks_.outputs[0], column);
    if (sizeof *lanes != sizeof(typename C::Stored) || run_.columns.views[C::kIndex].stride != 1) {
      return for_elements(busy, [&](int at, int lane, const Place& place) {
        run_.columns.put(column, place,
                         typename C::Stored(values_of(blocks_.outputs[at], column)[lane]));
      });
    }
    void* chunks[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      chunks[lane] = run_.columns.address(column, firsts_[lane]);
      if ((busy >> lane & 1) == 0) chunks[lane] = blocks_.unwanted;
    }
    Transposer<sizeof *lanes, kRows, kLanes>::to_chunks(lanes, Scattered{chunks},
                                                        sizeof blocks_.outputs[0]);
  }

  void for_elements(uint32_t lanes, auto visit) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int at = 0; at < kRows && (lanes >> lane & 1) != 0; ++at)
        visit(at, lane, Place::packed(firsts_[lane] + at));
    }
  }

  template <auto... kState, auto... kOutput>
  [[gnu::noinline]] void step(Fields<kState...> /*state*/, Fields<kOutput...> /*output*/,
                              uint32_t busy, const auto* __restrict rows) {
    constexpr int kAtOnce = Op::kLanes;
    const Lanes<State, kAtOnce, kState...> states{{Values<kState, kAtOnce>{}}...};
    const Lanes<typename Op::Output, kAtOnce, kOutput...> outputs{{Values<kOutput, kAtOnce>{}}...};
    const typename Op::Uniforms uniforms = run_.uniforms;
    const Columns<Op> columns = run_.columns;
    Blocks& blocks = blocks_;
    for (int first = 0; first < kLanes; first += kAtOnce) {
      if (busy >> first << (32 - kAtOnce) == 0) continue;
      states.load(states_, first);
      for (int at = 0; at < kRows; ++at) {
        fetch<kAtOnce>(columns, firsts_[first + at % kAtOnce] + kRows + (at & -kAtOnce));
        const uint32_t heads = blocks.heads[at] >> first;
        const auto run_lanes = [&](auto is_head) __attribute__((always_inline)) {
          for_lanes<kAtOnce>([&](int lane) __attribute__((always_inline)) {
            State state = states.get(lane);
            outputs.set(lane,
                        run_row<Op>(state, rows[at].get(first + lane), is_head(lane), uniforms));
            states.set(lane, state);
          });
        };
        if (heads << (32 - kAtOnce) == 0) [[likely]] {
          run_lanes([](int /*lane*/) { return Known<false>{}; });
        } else {
          run_lanes([&](int lane) { return (heads & 1U << lane) != 0; });
        }
        outputs.store(blocks.outputs[at], first);
      }
      states.store(states_, first);
    }
  }

  // There are too many streams for the processor's own prefetcher.
  template <int kCount>
  [[gnu::always_inline, gnu::flatten]] static void fetch(const Columns<Op>& columns, int64_t row) {
    const auto fetch_lines = [&]<class C>(C /*column*/) {
      constexpr int kBytes = C::kBits ? 0 : sizeof(typename C::Stored);
      const auto first = uint64_t(columns.views[C::kIndex].data) + row * kBytes;
#pragma unroll
      for (int byte = 0; byte < kCount * kBytes; byte += kLineBytes)
        __builtin_prefetch(reinterpret_cast<const void*>(first + byte));
    };
    Op::Inputs::each(fetch_lines);
    Op::Outputs::each(fetch_lines);
  }

  const Run<Op>& run_;
  Blocks& blocks_;
  Table<State, typename Op::StateFields, kLanes> states_{};
  Span left_[kLanes];  // Each `segment` is the one that starts at the lane's next head.
  int64_t next_head_[kLanes];
  int64_t firsts_[kLanes];  // The first row of each block in flight.
};

template <LanesOperator Op>
void run_in_lanes(const Run<Op>& run, LaneBlocks<Op>& blocks) {
  const Problem& problem = run.problem;
  const int64_t rows = problem.live_rows();
  const int64_t piece = rows_for_lanes(LaneBlocks<Op>::kLanes, rows, problem.live_segments());
  const auto run_piece = [&](int64_t index) {
    LaneLoop<Op>(run, blocks, index * piece, lesser((index + 1) * piece, rows)).run();
  };
  WorkQueue(problem).for_each(divide_up(rows, piece), run_piece, 1);
}

}  // namespace scanjit::kernel
