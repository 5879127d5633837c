// The runs of slider.hpp with a chunk to each vector lane, for a tile whose windows all have one
// number of rows. Every lane then has its pivots at the same rows of its chunk.
#pragma once

#include "templates/cpu/transposed_tile.hpp"
#include "templates/cpu/window/slider.hpp"

namespace scanjit::kernel {

template <class Op>
[[gnu::always_inline, gnu::flatten]] inline void for_chunks(auto visit) {
#pragma clang loop vectorize(assume_safety) vectorize_width(Op::kLanes) interleave_count(1)
  for (int chunk = 0; chunk < kChunks; ++chunk) visit(chunk);
}

template <class Op>
using ChunkRows = Table<typename Op::Row, typename Op::RowFields>;
template <class Op>
using ChunkMaps = Table<typename Op::Window::Map, typename Op::Window::MapFields>;

/// The map of each chunk's first `count` rows, of which there is at least one.
template <class Op>
[[gnu::noinline]] void summarise_chunks(const ChunkRows<Op>* rows, int count, ChunkMaps<Op>& result,
                                        const typename Op::Uniforms uniforms, auto ahead) {
  using Window = typename Op::Window;
  ChunkMaps<Op> maps;
  for_chunks<Op>([&](int i) { maps.set(i, Window::encode(rows[0].get(i), uniforms)); });
  for (int row = 1; row < count; ++row) {
    ahead.template fetch<2 * kChunks>();
    for_chunks<Op>([&](int i) {
      maps.set(i,
               Window::compose(maps.get(i), Window::encode(rows[row].get(i), uniforms), uniforms));
    });
  }
  result = maps;
}

/// It lives in a thread's room.
template <class Op, int kChunkRows>
class WindowLanes {
 public:
  using Window = typename Op::Window;
  using Uniforms = typename Op::Uniforms;
  using Tile = TransposedTile<Op, kChunkRows>;

  /// Each window starts `back` rows before its own, in the same segment.
  [[gnu::noinline]] void slide(const Run<Op>& run, const SegmentRows<Op>& rows, const Span& span,
                               int64_t back) {
    own_.load(run, span);
    const Span next{span.end, lesser(span.end + Tile::kRows, rows.end()), span.segment};
    Aheads ahead{own_.look_ahead(run, next), {}};
    if (back > kChunkRows) {
      starts_.load(run, {span.begin - back, span.end - back, span.segment});
      if (back > Tile::kRows)
        ahead.starts =
            starts_.look_ahead(run, {next.begin - back, next.end - back}, /*writes=*/false);
      summarise_middles(run, rows, span.begin, back);
      look_back<true>(0, kChunkRows, run.uniforms, ahead);
      go_forward(0, kChunkRows, run.uniforms, ahead);
    } else {
      const int length = int(back);
      copy_starts(rows, span.begin, length);
      for (int pivot = 0; pivot < kChunkRows; pivot += length) {
        const int count = lesser(length, kChunkRows - pivot);
        look_back<false>(pivot, length, run.uniforms, ahead);
        go_forward(pivot, count, run.uniforms, ahead);
      }
    }
    if (has_doubts()) loop_where_doubted(run, rows, span.begin, back);
    own_.store(run, span);
  }

 private:
  struct Aheads {
    typename Tile::Ahead own;
    typename Tile::Ahead starts;

    [[gnu::always_inline]] void fetch() {
      own.template fetch<kChunks>();
      starts.template fetch<kChunks>();
    }
  };

  // The first run's starts are the last rows of the chunk before.
  void copy_starts(const SegmentRows<Op>& rows, int64_t begin, int length) {
    for (int row = 0; row < length; ++row) {
      Op::Inputs::each([&](auto column) {
        auto* to = values_of(starts_.rows[row], column);
        __builtin_memcpy(to + 1, values_of(own_.rows[kChunkRows - length + row], column),
                         (kChunks - 1) * sizeof *to);
      });
      starts_.rows[row].set(0, rows[begin - length + row]);
    }
  }

  // Between a chunk's last start and its pivot lie some rows of the next chunk's starts, and then
  // whole leaves.
  void summarise_middles(const Run<Op>& run, const SegmentRows<Op>& rows, int64_t begin,
                         int64_t back) {
    const int some = int(back % kChunkRows);
    const int64_t leaves = back / kChunkRows - 1;
    ChunkMaps<Op> of_starts;
    if (some > 0)
      summarise_chunks<Op>(starts_.rows, some, of_starts, run.uniforms, typename Tile::Ahead());
    if (leaves > 0) slide_over_leaves(run, begin / kChunkRows, leaves);
    if (some == 0) return;
    const int64_t end = begin + (kChunks - 1 - leaves) * kChunkRows;
    const auto last = map_of<kChunkRows>(run, rows, end - some, end);
    for (int i = 0; i < kChunks; ++i) {
      const auto first = i + 1 < kChunks ? of_starts.get(i + 1) : last;
      middles_.set(i, leaves > 0 ? Window::compose(first, middles_.get(i), run.uniforms) : first);
    }
  }

  // Each chunk gets the `count` leaves before its own. They too have runs and pivots.
  void slide_over_leaves(const Run<Op>& run, int64_t first_leaf, int64_t count) {
    const MapTree<Op, kChunkRows> tree(run);
    for (int64_t pivot = 0; pivot < kChunks; pivot += count) {
      const int end = int(lesser<int64_t>(pivot + count, kChunks));
      auto map = tree.over(first_leaf + end - 1 - count, first_leaf + pivot);
      middles_.set(end - 1, map);
      for (int i = end - 2; i >= pivot; --i)
        middles_.set(
            i, map = Window::compose(tree.node(0, first_leaf + i - count), map, run.uniforms));
      for (int i = int(pivot) + 1; i < end; ++i) {
        const auto& leaf = tree.node(0, first_leaf + i - 1);
        map = i == pivot + 1 ? leaf : Window::compose(map, leaf, run.uniforms);
        middles_.set(i, Window::compose(middles_.get(i), map, run.uniforms));
      }
    }
  }

  [[gnu::noinline]] void loop_where_doubted(const Run<Op>& run, const SegmentRows<Op>& rows,
                                            int64_t begin, int64_t back) {
    for (int at = 0; at < Tile::kRows; ++at) {
      if (!doubts_[at % kChunkRows][at / kChunkRows]) continue;
      count_rows<Op>(run.problem, back);
      const int64_t row = begin + at;
      auto state = rows.loop(Op::start(rows[row - back], run.uniforms), row - back + 1, row);
      own_.outputs[at % kChunkRows].set(
          at / kChunkRows, run_row<Op>(state, rows[row], Known<false>{}, run.uniforms));
    }
  }

  template <bool kHasMiddles>
  [[gnu::noinline]] void look_back(int pivot, int length, const Uniforms uniforms, Aheads& ahead) {
    const ChunkRows<Op>* starts = pivot == 0 ? starts_.rows : own_.rows + (pivot - length);
    ChunkMaps<Op> maps;
    int row = length - 1;
    if constexpr (kHasMiddles) {
      maps = middles_;
    } else {
      for_chunks<Op>([&](int i) {
        at_pivot_[row].set(i, Op::start(starts[row].get(i), uniforms));
        maps.set(i, Window::encode(starts[row].get(i), uniforms));
      });
      --row;
    }
    for (;;) {
      const ChunkMaps<Op> later = maps;
      for (const int stop = greater(row - kBackwardBlock, -1); row > stop; --row) {
        ahead.fetch();
        for_chunks<Op>([&](int i) {
          const auto own = starts[row].get(i);
          at_pivot_[row].set(i, Window::decode(maps.get(i), Op::start(own, uniforms), uniforms));
          maps.set(i, Window::compose(Window::encode(own, uniforms), maps.get(i), uniforms));
        });
      }
      if (row < 0) return;
      ChunkMaps<Op> block;
      summarise_chunks<Op>(starts + row + 1, kBackwardBlock, block, uniforms,
                           typename Tile::Ahead());
      for_chunks<Op>(
          [&](int i) { maps.set(i, Window::compose(block.get(i), later.get(i), uniforms)); });
    }
  }

  [[gnu::noinline]] void go_forward(int pivot, int count, const Uniforms uniforms, Aheads& ahead) {
    ChunkMaps<Op> maps;
    const auto finish = [&](int i, int row,
                            typename Op::State state) __attribute__((always_inline)) {
      doubts_[row][i] = Window::doubts(state, uniforms);
      own_.outputs[row].set(i, run_row<Op>(state, own_.rows[row].get(i), Known<false>{}, uniforms));
    };
    for_chunks<Op>([&](int i) {
      maps.set(i, Window::encode(own_.rows[pivot].get(i), uniforms));
      finish(i, pivot, at_pivot_[0].get(i));
    });
    for (int row = 1; row < count; ++row) {
      ahead.fetch();
      for_chunks<Op>([&](int i) {
        const auto map = maps.get(i);
        maps.set(i, Window::compose(map, Window::encode(own_.rows[pivot + row].get(i), uniforms),
                                    uniforms));
        finish(i, pivot + row, Window::decode(map, at_pivot_[row].get(i), uniforms));
      });
    }
  }

  [[nodiscard]] bool has_doubts() const {
    uint8_t any = 0;
#pragma clang loop vectorize(enable)
    for (int at = 0; at < Tile::kRows; ++at) any |= reinterpret_cast<const uint8_t*>(doubts_)[at];
    return any != 0;
  }

  Tile own_;
  Tile starts_;
  ChunkMaps<Op> middles_;
  bool doubts_[kChunkRows][kChunks];
  Table<typename Op::State, typename Op::StateFields> at_pivot_[kChunkRows];
};

}  // namespace scanjit::kernel
