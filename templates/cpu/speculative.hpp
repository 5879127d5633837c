// The `speculative` strategy on a CPU. Every chunk of a tile starts from a guess, in lanes. The
// tile then waits for the true state, and runs again those chunks that did not start from it. Where
// the operator does not forget, the tile runs as the plain loop from the outset.
//
// Lanes and the loop may give a NaN different bits, so each choice follows from the data alone.
#pragma once

#include "templates/common/ends.hpp"
#include "templates/common/seams.hpp"
#include "templates/cpu/loop.hpp"
#include "templates/cpu/strands.hpp"
#include "templates/cpu/tile.hpp"

namespace scanjit::kernel {

template <class Op, int kChunkRows>
class Speculation {
 public:
  using Staged = TransposedTile<Op, kChunkRows>;

  Speculation(const Run<Op>& run, Staged& staged, const Strand& strand, const Span& span)
      : run_(run),
        staged_(staged),
        span_(span),
        earlier_((span.begin - strand.rows.begin) / Staged::kRows),
        link_{run.problem, span.begin / Staged::kRows, earlier_ > 0, span.end < strand.rows.end},
        count_(Op::kKeeps ? run.problem.piece_counts + strand.index : nullptr) {}

  /// Says whether the tile ran in lanes. If so, it has called `take_next` for the next span.
  bool run(auto take_next) {
    int warm_up = choose_warm_up();
    // A run that may not give up on guessing tries it at least once.
    if (warm_up == 0 && span_.begin == 0 && run_.problem.give_up_limit == 0) {
      staged_.heads.mark(run_.problem.segments, span_);
      warm_up = kShortestWarmUp;
    }
    const int64_t kept = warm_up > 0 ? run_in_lanes(warm_up, take_next) : run_as_loop();
    if constexpr (Op::kKeeps) {
      if (!link_.leads) *count_ = kept;
      if (span_.end == run_.problem.live_rows()) report_kept(run_.problem, kept);
    }
    return warm_up > 0;
  }

 private:
  using State = typename Op::State;
  using Tile = kernel::Tile<Op, kChunkRows>;

  // What a tile leaves for later ones.
  struct Outcome {
    State state;
    int rest;  // How many more times to go without guessing, after most guesses failed.
  };
  using OutcomeDescriptor =
      Descriptor<Outcome, Op::kDescriptorWords + (Op::kKeeps ? kKeptDescriptorWords : 0),
                 2 + divide_up<int>(sizeof(State), 8)>;

  // The whole state, in the terms of a level.
  struct Whole {
    static State get(const State& state) { return state; }
    static void set(State& state, const State& part) { state = part; }
    static Stages differences(const State& a, const State& b) { return !Op::same(a, b); }
  };

  static constexpr bool kOnlyGuesses = Op::Levels::kSize == 1 && !Op::kClocked;
  template <class Level>
  static constexpr bool kIsLast =
      Level::kFirstWord + Level::kDescriptorWords == Op::kDescriptorWords;
  static constexpr int kRests = 3;
  // A tile learns from one this far back, so this many can be under way.
  static constexpr int64_t kLag = 31;
  // Warming up costs as much as the loop does, unless the step vectorises.
  static constexpr int kLongestProbe = greater(kChunkRows, 480) / (Op::kVectorises ? 1 : 2);
  static constexpr int kLongestTail = kChunkRows / (Op::kVectorises ? 1 : 4);
  static constexpr int kShortestWarmUp = greater(160, Op::kHistory + 1);

  // The rows over which each guess runs before its chunk, or 0 for the loop.
  int choose_warm_up() {
    if (span_.size() < Staged::kRows / 4) return 0;
    staged_.heads.mark(run_.problem.segments, span_);
    if (staged_.heads.in_all() && staged_.heads.tail() <= kLongestTail) return staged_.heads.tail();
    Outcome recent{};
    if (link_.follows) recent = OutcomeDescriptor(link_).await(lesser(kLag, earlier_ / 2 + 1));
    rest_ = greater(recent.rest - 1, 0);
    if (recent.rest > 0) return 0;
    const int rows = rows_to_forget(recent.state);
    return rows == 0 ? 0 : greater(kShortestWarmUp, rows + rows / 2 + 32);
  }

  // How soon a guess meets a run from a state that the loop has really had, or 0 if not soon.
  [[nodiscard]] int rows_to_forget(const State& recent) const {
    constexpr int kLead = 37;  // A prime, so that a short cycle is not taken for forgetting.
    const typename Op::Uniforms uniforms = run_.uniforms;
    typename Op::Cursor cursor(run_.problem, span_.segment);
    State real = recent;
    State guess = recent;
    for (int at = 0; at < kLead + kLongestProbe; ++at) {
      const auto row = derive<Op>(real, run_.columns.load(cursor.seek(span_.begin + at)),
                                  Known<false>{}, uniforms);
      real = Op::step(real, row, uniforms);
      guess = Op::step(guess, row, uniforms);
      if (at == kLead || (at == 0 && !link_.follows)) {
        const State start = Op::start(row, uniforms);
        if (at == 0) real = guess = start;
        with_guessed([&]<class Level>(Level) { Level::set(guess, Level::get(start)); });
      } else if (at > kLead) {
        bool met = false;
        with_guessed([&]<class Level>(Level) {
          const auto part = Level::get(guess);
          met =
              Level::differences(accept_guess<Op, Level>(recent, real, part, uniforms), part) == 0;
        });
        if (met) return at - kLead;
      }
    }
    return 0;
  }

  static void with_guessed(auto use) {
    Op::Levels::each([&]<class Level>(Level level) {
      if constexpr (Level::kGuessed) use(level);
    });
  }

  void count_serial_rows(int64_t rows) const {
    if (rows > 0 && !run_.problem.rehearsed)
      __atomic_fetch_add(&run_.problem.report->serial_rows, lesser<int64_t>(rows, span_.size()),
                         __ATOMIC_RELAXED);
  }

  int64_t run_as_loop() {
    Progress<Op> progress(link_.follows ? OutcomeDescriptor(link_).await().state : State{});
    if constexpr (Op::kKeeps)
      progress.kept = link_.follows ? KeptDescriptor<Op>(link_).await() : *count_;
    run_span(run_, span_, progress);
    const State state = progress.state();
    Op::Levels::each(
        [&]<class Level>(Level) { LevelDescriptor<Level>(link_).publish(Level::get(state)); });
    OutcomeDescriptor(link_).publish({state, rest_});
    if constexpr (Op::kKeeps) KeptDescriptor<Op>(link_).publish(progress.kept);
    return progress.kept;
  }

  int64_t run_in_lanes(int warm_up, auto take_next) {
    Handover none = Handover::None;
    __atomic_store(&run_.problem.report->handover, &none, __ATOMIC_RELAXED);
    Tile tile(run_, staged_, span_, link_);
    tile.look_ahead(take_next());
    if constexpr (!kOnlyGuesses || Op::Derived::kSize > 0) tile.recall_known();
    Op::Levels::each([&]<class Level>(Level) {
      if constexpr (!Level::kGuessed) {
        tile.template carry<Level>();
      } else {
        guess<Level>(tile, warm_up);
        // The maps of later levels need the true states of this one.
        if constexpr (!kIsLast<Level>) {
          tile.sweep(0);
          const LevelDescriptor<Level> descriptor(link_);
          descriptor.publish(
              mend<Level>(tile, link_.follows ? descriptor.await() : typename Level::Part{}));
        }
      }
    });
    tile.replay();
    // This alone proves the result, so it also catches a map that failed.
    const OutcomeDescriptor descriptor(link_);
    const State state = mend<Whole>(tile, link_.follows ? descriptor.await().state : State{});
    descriptor.publish({state, mended_ > kChunks / 2 ? kRests : 0});
    count_serial_rows(mended_ * kChunkRows);
    staged_.store(run_, span_);
    if constexpr (Op::kKeeps) return tile.store_kept(link_, link_.follows ? 0 : *count_);
    return 0;
  }

  // Starts the operator afresh `rows` rows before each edge. Earlier levels are known only at the
  // edges, so with any of those the last pass has to cover a whole chunk.
  template <class Level>
  void guess(Tile& tile, int rows) const {
    if constexpr (!kOnlyGuesses) {
      if (staged_.heads.in_all()) return;
      rows = greater(rows, kChunkRows + 1);
    }
    tile.lead_in(rows, /*afresh=*/true, [&](int chunk) {
      if constexpr (kOnlyGuesses) {
        tile.edges.set(chunk + 1, tile.exits.get(chunk));
      } else if (!staged_.heads.in(chunk)) {
        tile.template put<Level>(chunk + 1, Level::get(tile.exits.get(chunk)));
      }
    });
  }

  // Takes the true `part` through the tile, and gives what leaves it.
  template <class Scope>
  auto mend(Tile& tile, auto part) {
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const State expected = tile.edges.get(chunk);
      if (Scope::differences(part, Scope::get(expected)) != 0) {
        tile.template put<Scope>(chunk, part);
        mended_ += tile.run_again(chunk);
      }
      State leaving = tile.exits.get(chunk);
      if constexpr (Op::kRelaxed) {
        if (!staged_.heads.in(chunk)) accept<Scope>(tile, chunk, expected, leaving);
      }
      part = Scope::get(leaving);
    }
    return part;
  }

  // Replaces the state that leaves a chunk by the next one's edge, in the levels where they agree.
  // A map's tolerance is wide, so it applies only if the maps were made from the `expected` state.
  template <class Scope>
  void accept(const Tile& tile, int chunk, const State& expected, State& leaving) const {
    const State entering = tile.edges.get(chunk);
    const State reached = leaving;
    const State next = tile.edges.get(chunk + 1);
    bool maps_apply = __is_same(Scope, Whole);
    Op::Levels::each([&]<class Level>(Level) {
      if constexpr (!Level::kGuessed || !kIsLast<Level>)
        maps_apply &= Level::differences(Level::get(entering), Level::get(expected)) == 0;
      if constexpr (Level::kGuessed) {
        Level::set(leaving,
                   accept_guess<Op, Level>(entering, reached, Level::get(next), run_.uniforms));
      } else if (maps_apply &&
                 (Level::failures(reached, next, {}, run_.uniforms) == 0 ||
                  Level::failures(reached, next, tile.magnitudes(chunk), run_.uniforms) == 0)) {
        Level::set(leaving, Level::get(next));
      }
    });
  }

  const Run<Op>& run_;
  Staged& staged_;
  Span span_;
  int64_t earlier_;  // The tiles of the strand before this one.
  Link link_;
  int64_t* count_;  // With `keep`, the rows kept before the strand, and afterwards up to its end.
  int rest_ = 0;
  int mended_ = 0;
};

template <TileOperator Op, int kChunkRows>
void speculate(const Run<Op>& run, TransposedTile<Op, kChunkRows>& staged) {
  for_each_tile(run.problem, [&](const Strand& strand, const Span& span, auto take_next) {
    return Speculation<Op, kChunkRows>(run, staged, strand, span).run(take_next);
  });
}

}  // namespace scanjit::kernel
