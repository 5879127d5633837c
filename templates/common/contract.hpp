// All that a kernel may ask of the generated struct `Operator`. engine/codegen writes it, and each
// kernel names the concept that it needs. Functions are static, and take the uniforms last.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

/// What every operator has.
template <class Op>
concept AnyOperator = requires(typename Op::Row row, typename Op::Output output,
                               typename Op::Uniforms uniforms, bool flag, int number) {
  typename Op::Inputs;   // A `List` of the `Column`s that fill a `Row`,
  typename Op::Outputs;  // and of those that an `Output` is written to.
  typename Op::Derived;  // The members of a `Row` that a kernel computes from the others.
  typename Op::Cursor;   // From templates/placement: where scan order lies in memory.

  flag = Op::kMapped;    // The cursor knows each row's segment.
  flag = Op::kMirrored;  // The run is in reverse, and its views and segments start at the end.
  flag = Op::kSorted;    // A second set of views has copies of the columns, in scan order.
  flag = Op::kSegmentOutputs;  // Some output has a value for each segment.
  flag = Op::kExclusive;       // A row shows the state before it.
  flag = Op::kKeeps;           // An `Output` has the Bool `kept`.
  flag = Op::kHasFirst;        // `start` is not `step` from `initial`.
  flag = Op::kShortStep;       // A row takes so few operations that many can be unrolled.
  flag = Op::kChecked;         // Seams can fail.
  flag = Op::kKeyed;           // Heads are found in the `Row`'s member `key`.

  number = Op::kViews;         // The caller's columns.
  number = Op::kAxes;          // Those over which they have lines.
  number = Op::kArrayBytes;    // Room for the parts of the state that have a computed index.
  number = Op::kSnapshotRows;  // Between two snapshots of the state, as a power of two, or 0.

  // The outputs of a segment with no rows.
  requires !Op::kSegmentOutputs || requires { output = Op::empty(row, uniforms); };
  requires !Op::kKeyed || requires {
    typename Op::Key;                      // Its `Column`.
    flag = Op::is_head(row.key, row.key);  // From the key before, and the row's own.
  };
};

/// Its functions take and give whole states, with no branch.
template <class Op>
concept LoopOperator = AnyOperator<Op> && requires(typename Op::State state, typename Op::Row row,
                                                   typename Op::Output output,
                                                   typename Op::Uniforms uniforms, bool flag) {
  state = Op::initial(row, uniforms);              // Before a segment's first row.
  state = Op::start(row, uniforms);                // After it.
  state = Op::step(state, row, uniforms);          // After any other row.
  Op::derive(row, state, uniforms);                // From its delays and clocks, before `step`.
  state = Op::choose(flag, state, state);          // `flag ? a : b`, member by member.
  output = Op::emit(state, state, row, uniforms);  // From the state shown, and the one after.
};

/// The same operator for a loop that takes one row at a time. It has branches, and its `Arrays` are
/// those parts of the state that have a computed index.
template <class Op, class Functions = typename Op::InPlace>
concept InPlaceOperator =
    AnyOperator<Op> &&
    requires(typename Functions::Scalars scalars, typename Functions::Arrays arrays,
             typename Op::Row row, typename Op::Output output, typename Op::Uniforms uniforms) {
      Functions::reset(scalars, arrays, row, uniforms);  // To the state that `initial` gives.
      Functions::step(scalars, arrays, row, uniforms);
      requires !Op::kHasFirst || requires { Functions::start(scalars, arrays, row, uniforms); };

      // These set the outputs that each row has, and those that each segment has.
      Functions::emit(output, scalars, arrays, row, uniforms);
      Functions::conclude(output, scalars, arrays, row, uniforms);
    };

/// Enough for a GPU's plain loop.
template <class Op>
concept SteppedOperator = (Op::kArrayBytes == 0 && LoopOperator<Op>) || InPlaceOperator<Op>;

/// The stages that one carry between tiles serves. A `Part` is their share of the state.
template <class Level, class Op>
concept LevelOf =
    requires(typename Level::Map map, typename Level::Part part, typename Op::State state,
             typename Op::Row row, typename Op::Magnitudes largest, typename Op::Uniforms uniforms,
             Stages stages, int number) {
      number = Level::kFirstWord;        // Its place among a tile's descriptors,
      number = Level::kDescriptorWords;  // and its size.
      part = Level::get(state);
      Level::set(state, part);

      requires Level::kGuessed || requires {
        // `state` is the one before the row, and is right in all that is not carried, and in the
        // earlier levels.
        map = Level::encode(state, row, uniforms);
        map = Level::extend(map, state, row, uniforms);
        Level::finish(map, uniforms);  // Sets the fields that are the same for every whole chunk.
        map = Level::compose(map, map, uniforms);
        part = Level::decode(map, part, uniforms);
      };
      requires !Op::kChecked || requires {
        stages = Level::kStages;
        stages = Level::differences(part, part);  // Bit for bit.
        part = Level::blend(stages, part, part);  // The first in those stages, else the second.
        stages = Level::failures(state, state, largest, uniforms);  // Those that do not agree.
      };
    };

template <class Op, class Levels>
inline constexpr bool kAreLevels = false;
template <class Op, class... Level>
inline constexpr bool kAreLevels<Op, List<Level...>> = (LevelOf<Level, Op> && ...);

/// Enough to scan or to speculate.
template <class Op>
concept ScanOperator =
    LoopOperator<Op> && kAreLevels<Op, typename Op::Levels> &&
    requires(typename Op::State state, typename Op::Row row, typename Op::Magnitudes largest,
             typename Op::Uniforms uniforms, Stages stages, bool flag, int number) {
      number = Op::kDescriptorWords;  // Over all levels.
      number = Op::kHistory;          // The rows that make every delay right.

      // Clocks follow from the number of rows that a segment has had, and from any of its rows.
      flag = Op::kClocked;
      Op::set_clocks(state, number, row, uniforms);

      // The seam check: whether the state that a chunk ended in is the one that was predicted.
      largest = Op::track(largest, state, row, uniforms);
      flag = Op::agrees(state, state, largest, uniforms);

      // A seam that does not agree may be harmless, unless some row of the run lifts the state.
      flag = Op::harmless(state, state, largest, uniforms);
      flag = Op::lifts(row, uniforms);

      flag = Op::kGuesses;  // Some level has no maps.
      flag = Op::kRelaxed;  // Beside it, a seam may agree without having the same bits.
      requires !Op::kChecked || requires {
        stages = Op::kCheckedStages;    // Those whose seams can fail.
        flag = Op::same(state, state);  // Bit for bit, in every variable that is carried.
      };
    };

/// What a GPU adds: `step` and `track` as one function, into its first two arguments.
template <class Op>
concept ReplayedOperator =
    ScanOperator<Op> && requires(typename Op::State state, typename Op::Magnitudes largest,
                                 typename Op::Row row, typename Op::Uniforms uniforms) {
      Op::step_and_track(state, largest, state, largest, row, uniforms);
    };

/// What a GPU adds to a level with maps. Tiles post only the fields that their rows decide.
template <class Level, class Uniforms>
concept PostedLevel =
    requires(typename Level::Map map, typename Level::Varying varying, Uniforms uniforms) {
      varying = Level::varying(map);
      map = Level::of_tile(varying, uniforms);
      map = Level::of_group(varying, uniforms);
    };

/// A `Map` is for the whole state. NVRTC 12.0 needs this to be a concept of its own.
template <class Op, class Window>
concept WindowMaps = requires(typename Window::Map map, typename Op::State state,
                              typename Op::Row row, typename Op::Uniforms uniforms, bool flag) {
  typename Op::StateFields;  // Each lists the members to keep in arrays.
  typename Op::RowFields;
  typename Op::OutputFields;
  typename Window::MapFields;

  map = Window::encode(row, uniforms);
  row = Window::encoded(row, uniforms);  // With zeros for all that `encode` does not read.
  map = Window::compose(map, map, uniforms);
  state = Window::decode(map, state, uniforms);
  flag = Window::doubts(state, uniforms);  // Whether a map that led to it may be wrong.
};

/// Enough to start afresh for every row.
template <class Op, class Window = typename Op::Window>
concept WindowOperator =
    LoopOperator<Op> && requires(typename Op::Row row, typename Op::Uniforms uniforms, bool flag) {
      flag = Window::kHasMaps;   // If not, every window runs as the loop.
      flag = Window::kMeasured;  // The width is a difference of positions, and not of rows.
      Window::width(row, uniforms);
      requires !Window::kMeasured || requires { Window::position(row, uniforms); };
      requires !Window::kHasMaps || WindowMaps<Op, Window>;
    };

/// Enough for a backward pass. Its `Output` has gradients, and its `Row` also those of the outputs.
/// Functions of a row take the state before it, and whether it is its segment's first and its last.
template <class Op, class Backward = typename Op::Backward>
concept BackwardOperator =
    AnyOperator<Op> &&
    requires(typename Backward::Adjoint adjoint, typename Op::State state, typename Op::Row row,
             typename Op::Output output, typename Op::Uniforms uniforms, bool flag, int64_t rows) {
      typename Op::Snapshots;  // A `List` of the `Column`s that fill a `State`.
      flag = Backward::kReadsState;
      flag = Backward::kSumsBands;    // Some output is `Per::Band`.
      flag = Backward::kInScanOrder;  // Gradients lie by `Place::position`, not as the inputs do.
      // From the adjoint after the row, into the one before it and the row's gradients.
      Backward::pull(adjoint, output, adjoint, state, row, flag, flag, uniforms);
      rows = Backward::lag(rows, row, uniforms);  // Of the `Per::Lag` output with that index.
    };

/// What a GPU's backward scan adds. A `Part` is the adjoint in doubles.
template <class Op, class Backward = typename Op::Backward>
concept BackwardMaps = requires(typename Backward::Map map, typename Backward::Part part,
                                typename Op::State state, typename Backward::Adjoint adjoint,
                                typename Op::Row row, typename Op::Uniforms uniforms, bool flag) {
  map = Backward::identity(uniforms);
  map = Backward::extend(map, state, row, flag, flag, uniforms);
  map = Backward::compose(map, map, uniforms);
  part = Backward::decode(map, part, uniforms);
  adjoint = Backward::narrow(part);
};

/// What a CPU adds, to run in vector lanes. `Fields` lists the members to keep in arrays.
template <class Op>
concept LanesOperator =
    LoopOperator<Op> && InPlaceOperator<Op> &&
    requires(typename Op::InPlace::Scalars scalars, typename Op::InPlace::Arrays arrays,
             typename Op::State state, bool flag, int number) {
      typename Op::StateFields;
      typename Op::RowFields;
      typename Op::OutputFields;
      number = Op::kLanes;     // Those that run at once.
      flag = Op::kVectorises;  // Whether lanes are quicker than the loop.
      Op::InPlace::load(scalars, arrays, state);
      Op::InPlace::save(scalars, arrays, state);
    };

template <class Op>
concept TileOperator = LanesOperator<Op> && ScanOperator<Op>;

/// The same for a level with maps: the fields, and the state, that its summary carries along.
template <class Level>
concept LanesLevel = requires(int number) {
  typename Level::MapFields;
  typename Level::StateFields;
  number = Level::kLanes;
};

}  // namespace scanjit::kernel
