// Runs one tile again, from the state in its record.
//
// Each level first tries its maps, as the scan does. From a seam that fails, the stages that failed
// go on by the step until they join the maps' states again. The next level's maps are then made
// from states that are right.
#pragma once

#include "templates/cuda/compact.cuh"
#include "templates/cuda/repair/record.cuh"
#include "templates/cuda/settling.cuh"
#include "templates/cuda/staging.cuh"

namespace scanjit::kernel {

struct Manner {
  bool guesses;  ///< Whether the stages whose maps can fail go without them from the outset.
  bool hands;    ///< Whether it hands on what it expects to leave, as a speculation does,
  bool takes;    ///< and whether the tile before does.
  bool patient;  ///< If not, it may be left unsettled.
  bool writes;
};

/// Every thread of the block has one.
template <class Op, class Shape>
class Rerun {
 public:
  using State = typename Op::State;
  using Geometry = typename Tile<Op, Shape>::Geometry;

  struct Shared : Staging<Op, Shape> {
    Stages looped;
  };

  Rerun(const Run<Op>& run, int64_t tile, const Manner& manner)
      : run_(run),
        geometry_(run.problem, tile),
        record_(record_of<Op>(run.problem, tile)),
        manner_(manner) {}

  /// It ends with a barrier.
  void run() {
    Shared& shared = block_shared<Shared>();
    if constexpr (Geometry::kIsSpan) shared.heads.clear();
    if (thread_index() == 0) shared.looped = 0;
    const State known = record_.entering;
    sync_block();
    const Chunk<Op, Shape> chunk = shared.template load<1>(run_, geometry_, nullptr, entering_);
    if (chunk.heads() != 0) leaving_ = chunk.from_last_head();
    runs_ = chunk.heads() == 0 && geometry_.chunk_rows() == Shape::kChunkRows;
    uint32_t levels = 0;
    Op::Levels::each(
        [&]<class Level>(Level) { settle<Level>(chunk, Level::get(known), ++levels); });

    if (looped_ != 0 && runs_) set_bits(&shared.looped, looped_);
    const bool has_head = any_in_block(chunk.heads() != 0);
    const bool unsettled = any_in_block(behind_);
    if (thread_index() == 0) record_.entering = entering_;
    if (thread_index() == Shape::kThreads - 1) update_record(shared, has_head, unsettled);
    if (manner_.writes && !unsettled) {
      [[maybe_unused]] const auto passed = chunk.replay(entering_);
      Tile<Op, Shape>(run_.columns, geometry_).store();
      if constexpr (Op::kKeeps) store_kept(run_, geometry_, passed.kept);
    }
    Copies::renew();
    sync_block();
  }

 private:
  template <class Level>
  void settle(const Chunk<Op, Shape>& chunk, const typename Level::Part& known, uint32_t levels) {
    const Stages guessed =
        Level::kStages & (manner_.guesses ? Op::kCheckedStages : kGuessedStages<Op>);
    Edges<Level> edges{known, Level::get(leaving_)};
    Stages failed = 0;
    if constexpr (!Level::kGuessed) {
      if (guessed != Level::kStages) edges = follow_maps<Level>(chunk, known);
      if ((Level::kStages & Op::kCheckedStages & ~guessed) != 0 && runs_)
        failed = failures(chunk, edges);
    }
    if constexpr ((Level::kStages & Op::kCheckedStages) != 0) {
      // The best guess is a true state, which flat rows keep. Only a hopeless one is replaced.
      if (manner_.hands && (thread_index() > 0 || manner_.takes))
        edges.entering = Level::blend(guessed, Level::get(chunk.guess()), edges.entering);
      Settling<Op, Shape, Level> settling(chunk, entering_, runs_, edges, guessed | failed);
      bool patient = manner_.patient || !geometry_.chunk_is_blind();
#pragma unroll 1
      for (bool hands = manner_.hands;; hands = false) {
        serial_rows_ += settling.settle(patient);
        if (!hands) break;
        hand_over(settling, guessed, levels);
        patient |= geometry_.follows_head();
      }
      edges = settling.edges();
      looped_ |= settling.looped();
      behind_ |= settling.is_behind();
    }
    Level::set(entering_, edges.entering);
    Level::set(leaving_, edges.leaving);
    // A tile that ends nearly where it did before gives the next no cause to run again.
    if constexpr (Level::kGuessed && Op::kRelaxed) {
      if (thread_index() != Shape::kThreads - 1 || !runs_) return;
      Level::set(leaving_, accept_guess<Op, Level>(entering_, leaving_, Level::get(record_.leaving),
                                                   run_.uniforms));
    }
  }

  // The tile's map is posted again, since the earlier levels that it reads may have changed.
  template <class Level>
  Edges<Level> follow_maps(const Chunk<Op, Shape>& chunk, const typename Level::Part& known) const {
    const auto& uniforms = run_.uniforms;
    return carry<Level, Shape::kWarps>(
        chunk.template summary<Level>(entering_, leaving_), uniforms,
        [&](const Posting<Level>& whole) {
          if (lane_index() == 0) Descriptor<Level>(run_.problem, geometry_.tile()).publish(whole);
          const Summary<Level> tile{Level::of_tile(whole.map, uniforms), whole.state, whole.known};
          return Edges<Level>{known, tile.after(known, uniforms)};
        });
  }

  template <class Level>
  [[nodiscard]] Stages failures(const Chunk<Op, Shape>& chunk, const Edges<Level>& edges) const {
    State state = entering_;
    State predicted = leaving_;
    Level::set(state, edges.entering);
    Level::set(predicted, edges.leaving);
    const auto passed = chunk.probe(state);
    return Level::failures(passed.state, predicted, passed.magnitudes, run_.uniforms);
  }

  template <class Level>
  void hand_over(Settling<Op, Shape, Level>& settling, Stages guessed, uint32_t levels) const {
    const Problem& problem = run_.problem;
    const int64_t tile = geometry_.tile();
    if (thread_index() == Shape::kThreads - 1) {
      Level::set(record_.handed, settling.edges().leaving);
      store_release(problem.marks + tile, levels);
    }
    sync_warp();
    if (thread_index() != 0 || !manner_.takes) return;
    await_word(problem.marks + tile - 1, levels);
    settling.take(Level::blend(guessed, Level::get(record_of<Op>(problem, tile - 1).handed),
                               settling.edges().entering));
  }

  void update_record(const Shared& shared, bool has_head, bool unsettled) const {
    record_.leaving = leaving_;
    record_.looped = shared.looped | kGuessedStages<Op>;
    record_.moving = differences<Op>(entering_, leaving_);
    record_.status = unsettled ? Status::Unsettled : Status::Sound;
    record_.has_head = has_head;
    record_.guessed = manner_.guesses;
    record_.serial_rows = shared.looped != 0 ? lesser(serial_rows_, geometry_.size()) : 0;
  }

  const Run<Op>& run_;
  const Geometry geometry_;
  Record<Op>& record_;
  const Manner manner_;
  State entering_{};
  State leaving_{};
  Stages looped_ = 0;
  int serial_rows_ = 0;
  bool runs_ = false;
  bool behind_ = false;
};

}  // namespace scanjit::kernel
