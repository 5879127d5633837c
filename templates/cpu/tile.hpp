// The passes over a tile that `scan` and `speculative` share. Each runs on all its chunks at once.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/common/row.hpp"
#include "templates/cpu/descriptor.hpp"
#include "templates/cpu/transposed_tile.hpp"

namespace scanjit::kernel {

template <class Op, int kChunkRows>
class Tile {
 public:
  using State = typename Op::State;
  using Staged = TransposedTile<Op, kChunkRows>;

  /// The staged tile's heads must have been marked.
  Tile(const Run<Op>& run, Staged& staged, const Span& span, const Link& link)
      : run_(run), staged_(staged), span_(span), link_(link) {
    staged.load(run, span);
  }

  /// Has the passes fetch what this thread will work on next.
  void look_ahead(const Span& next) { ahead_ = staged_.look_ahead(run_, next); }

  /// The state that enters each chunk and the next tile, as far as it is known.
  Table<State, typename Op::StateFields, kChunks + 1> edges{};
  /// The state in which the last sweep left each chunk.
  Table<State, typename Op::StateFields> exits;

  /// Runs the user's step from a row of every chunk to its end. `afresh` takes that row for a head.
  void sweep(int from, bool afresh = false) {
    run(typename Op::StateFields{}, typename Op::OutputFields{}, from, afresh, /*shows=*/false,
        staged_.rows);
  }

  /// The same over whole chunks, leaving the outputs staged.
  void replay() {
    run(typename Op::StateFields{}, typename Op::OutputFields{}, 0, /*afresh=*/false,
        /*shows=*/true, staged_.rows);
  }

  /// After a replay, runs one chunk from its edge as far as its first head. Says whether it has
  /// none, so that its exit is new.
  [[gnu::noinline]] bool run_again(int chunk) {
    count_rows<Op>(run_.problem, kChunkRows);
    const typename Op::Uniforms uniforms = run_.uniforms;
    Staged& staged = staged_;
    State state = edges.get(chunk);
    for (int at = 0; at < kChunkRows; ++at) {
      if (staged.heads.at(at, chunk)) return false;
      staged.outputs[at].set(
          chunk, run_row<Op>(state, staged.rows[at].get(chunk), Known<false>{}, uniforms));
    }
    exits.set(chunk, state);
    return true;
  }

  /// What the seam check needs of a chunk with no head. This takes as long as running it again.
  [[nodiscard]] typename Op::Magnitudes magnitudes(int chunk) const {
    count_rows<Op>(run_.problem, kChunkRows);
    typename Op::Magnitudes magnitudes{};
    State state = edges.get(chunk);
    for (const auto& rows : staged_.rows) {
      magnitudes = Op::track(magnitudes, state, rows.get(chunk), run_.uniforms);
      state = Op::step(state, rows.get(chunk), run_.uniforms);
    }
    return magnitudes;
  }

  /// Sweeps the `rows` rows before every edge. They may be more than a chunk, so after each pass
  /// `hand_on` takes what it wants of a chunk's exit to the next chunk's edge.
  void lead_in(int rows, bool afresh, auto hand_on) {
    for (; rows > 0; afresh = false) {
      const int pass = (rows - 1) % kChunkRows + 1;
      set_clocks(kChunkRows - pass);
      sweep(kChunkRows - pass, afresh);
      rows -= pass;
      for (int chunk = 0; chunk < kChunks; ++chunk) hand_on(chunk);
    }
    set_clocks(0);
  }

  /// Makes the edges right in their delays and clocks, and wholly right after a chunk that has a
  /// head. It also computes the derived columns.
  void recall_known() {
    if constexpr (Op::kHistory > 0) {
      const int64_t first = run_.problem.segments.offset(span_.segment);
      typename Op::Cursor cursor(run_.problem, span_.segment);
      cursor.enter(span_.segment);
      const int64_t from = greater(first, span_.begin - Op::kHistory);
      State state{};
      Op::set_clocks(state, int(from - first), staged_.rows[0].get(0), run_.uniforms);
      for (int64_t at = from; at < span_.begin; ++at)
        state = advance<Op>(state, run_.columns.load(cursor.at(at)), at == first, run_.uniforms);
      edges.set(0, state);
    }
    if constexpr (Op::Derived::kSize > 0) derive_rows();
    lead_in(greater(Op::kHistory, staged_.heads.tail()), /*afresh=*/false,
            [&](int chunk) { edges.set(chunk + 1, exits.get(chunk)); });
  }

  /// Fills in one level's part of the edges. What follows a head does not wait for earlier tiles.
  template <LanesLevel Level>
  void carry() {
    Table<typename Level::Map, typename Level::MapFields> maps;
    summarise<Level>(typename Level::MapFields{}, typename Level::StateFields{}, maps,
                     staged_.rows);
    int unknown = 0;
    while (unknown < kChunks && !staged_.heads.in(unknown)) ++unknown;

    const LevelDescriptor<Level> descriptor(link_);
    if (unknown < kChunks) {
      pass_on<Level>(maps, unknown, kChunks);
      descriptor.publish(Level::get(edges.get(kChunks)));
    }
    if (link_.follows) put<Level>(0, descriptor.await());
    pass_on<Level>(maps, 0, unknown);
    if (unknown == kChunks) descriptor.publish(Level::get(edges.get(kChunks)));
  }

  template <class Level>
  void put(int edge, const auto& part) {
    State state = edges.get(edge);
    Level::set(state, part);
    edges.set(edge, state);
  }

  /// After the last sweep, with `keep`: writes the kept rows, which follow `kept` others if the
  /// tile starts a chain. Gives the count after it.
  int64_t store_kept(const Link& link, int64_t kept) {
    const Problem& problem = run_.problem;
    const int count = staged_.rank(span_.size());
    const KeptDescriptor<Op> descriptor(link);
    if (link.follows) kept = descriptor.await();
    descriptor.publish(kept + count);
    staged_.store_kept(run_, span_.size(), kept);
    if (int64_t* offsets = problem.kept_offsets) {
      const int64_t end = problem.first_from(span_.end);
      for (int64_t segment = problem.first_from(span_.begin); segment < end; ++segment)
        offsets[segment] =
            kept + staged_.kept_before(problem.segments.offset(segment) - span_.begin);
    }
    return kept + count;
  }

 private:
  using Rows = Table<typename Op::Row, typename Op::RowFields>;

  // Gives each edge the clocks of its chunk's row `at`. The last is past the tile's rows.
  void set_clocks(int at) {
    if constexpr (Op::kClocked) {
      const Segments segments = run_.problem.segments;
      int64_t segment = span_.segment;
      for (int edge = 0; edge <= kChunks; ++edge) {
        const int row = edge * kChunkRows + at;
        const int near = lesser(row, span_.size() - 1);
        segment = segments.holding(span_.begin + near, segment);
        State state = edges.get(edge);
        Op::set_clocks(state, int(span_.begin + row - segments.offset(segment)),
                       staged_.rows[near % kChunkRows].get(near / kChunkRows), run_.uniforms);
        edges.set(edge, state);
      }
    }
  }

  // They are calls, which no vector unit has, so the rows go in order.
  [[gnu::noinline]] void derive_rows() {
    const typename Op::Uniforms uniforms = run_.uniforms;
    Staged& staged = staged_;
    set_clocks(0);
    State state = edges.get(0);
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      count_rows<Op>(run_.problem, kChunkRows);
      for (int at = 0; at < kChunkRows; ++at) {
        const bool head = staged.heads.at(at, chunk);
        const auto row = derive<Op>(state, staged.rows[at].get(chunk), head, uniforms);
        Op::Derived::each(
            [&](auto column) { values_of(staged.rows[at], column)[chunk] = column.get(row); });
        state = advance<Op>(state, row, head, uniforms);
      }
    }
  }

  template <auto... kState, auto... kOutput>
  [[gnu::noinline]] void run(Fields<kState...> /*state*/, Fields<kOutput...> /*output*/, int from,
                             bool afresh, bool shows, const Rows* __restrict rows) {
    constexpr int kLanes = Op::kLanes;
    const Lanes<State, kLanes, kState...> states{{Values<kState, kLanes>{}}...};
    const Lanes<typename Op::Output, kLanes, kOutput...> outputs{{Values<kOutput, kLanes>{}}...};
    const typename Op::Uniforms uniforms = run_.uniforms;
    Staged& staged = staged_;
    auto ahead = ahead_;
    const bool only_pass = staged.heads.in_all();  // No summary shares the fetching.
    for (int first = 0; first < kChunks; first += kLanes) {
      count_rows<Op>(run_.problem, kLanes * (kChunkRows - from));
      states.load(edges, first);
      uint32_t fresh = afresh ? ~0U : 0;
      for (int at = from; at < kChunkRows; ++at) {
        ahead.template fetch<kLanes>();
        if (only_pass) ahead.template fetch<kLanes>();
        const uint32_t heads = staged.heads.at(at) >> first | fresh;
        fresh = 0;
        for_lanes<kLanes>([&](int lane) {
          State state = states.get(lane);
          outputs.set(lane, run_row<Op>(state, rows[at].get(first + lane),
                                        (heads & 1U << lane) != 0, uniforms));
          states.set(lane, state);
        });
        if (shows) outputs.store(staged.outputs[at], first);
      }
      states.store(exits, first);
    }
    ahead_ = ahead;
  }

  template <class Level, auto... kMap, auto... kState>
  [[gnu::noinline]] void summarise(Fields<kMap...> /*map*/, Fields<kState...> /*state*/,
                                   auto& summaries, const Rows* __restrict rows) {
    if constexpr (sizeof...(kMap) > 0) {
      constexpr int kLanes = Level::kLanes;
      const Lanes<typename Level::Map, kLanes, kMap...> maps{{Values<kMap, kLanes>{}}...};
      const Lanes<State, kLanes, kState...> states{{Values<kState, kLanes>{}}...};
      const typename Op::Uniforms uniforms = run_.uniforms;
      auto ahead = ahead_;
      const auto take = [&](int first, int at, auto summary) __attribute__((always_inline)) {
        for_lanes<kLanes>([&](int lane) __attribute__((flatten)) {
          const State state = states.get(lane);
          const auto row = rows[at].get(first + lane);
          maps.set(lane, summary(lane, state, row));
          if constexpr (sizeof...(kState) > 0) states.set(lane, Op::step(state, row, uniforms));
        });
      };
      for (int first = 0; first < kChunks; first += kLanes) {
        if (staged_.heads.in_all(first, kLanes)) continue;
        count_rows<Op>(run_.problem, kLanes * kChunkRows);
        states.load(edges, first);
        take(first, 0,
             [&](int /*lane*/, const State& state, const auto& row)
                 __attribute__((flatten)) { return Level::encode(state, row, uniforms); });
        for (int at = 1; at < kChunkRows; ++at) {
          ahead.template fetch<kLanes>();
          take(first, at,
               [&](int lane, const State& state, const auto& row) __attribute__((flatten)) {
                 return Level::extend(maps.get(lane), state, row, uniforms);
               });
        }
        maps.store(summaries, first);
      }
      ahead_ = ahead;
    }
  }

  template <class Level>
  [[gnu::noinline]] void pass_on(const auto& maps, int begin, int end) {
    const typename Op::Uniforms uniforms = run_.uniforms;
    auto part = Level::get(edges.get(begin));
    for (int chunk = begin; chunk < end; ++chunk) {
      if (staged_.heads.in(chunk)) {
        part = Level::get(edges.get(chunk + 1));
      } else {
        auto map = maps.get(chunk);
        Level::finish(map, uniforms);
        put<Level>(chunk + 1, part = Level::decode(map, part, uniforms));
      }
    }
  }

  const Run<Op>& run_;
  Staged& staged_;
  Span span_;
  Link link_;
  typename Staged::Ahead ahead_;
};

}  // namespace scanjit::kernel
