// What the engine passes to a kernel. The engine includes this file too, so both see one layout.
#pragma once

#include "templates/common/segments.hpp"
#include "templates/common/types.hpp"
#include "templates/common/verdict.hpp"

namespace scanjit::kernel {

/// Row `i` is at `data + i * stride` elements. An output that nobody wants has no data.
struct View {
  void* data;
  int64_t stride;
};

/// An array is a set of lines along one axis. Its other axes are merged into at most this many.
inline constexpr int kMostAxes = 7;

/// Which line that is, by its place on each of those axes, from the innermost.
struct Line {
  int64_t at[kMostAxes];
};

/// A line's rows are as in a `View`, from `across[i]` elements further for each step on axis `i`.
template <int kAxes>
struct ArrayView : View {
  int64_t across[kAxes];
};
template <>
struct ArrayView<0> : View {};

struct Lines {
  int64_t count = 1;
  int64_t rows = 0;  ///< Of each.
  int64_t sizes[kMostAxes]{};

  template <int kAxes>
  [[nodiscard]] Line numbered(int64_t number) const {
    Line line{};
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      const int64_t outer = axis + 1 < kAxes ? number / sizes[axis] : 0;
      line.at[axis] = number - outer * sizes[axis];
      number = outer;
    }
    return line;
  }
};

/// Kernels see the segments laid end to end, in scan order. This says where those rows really are.
/// A kernel is compiled for one kind of placement, and reads only that kind's fields.
struct Placement {
  const int64_t* index;  ///< Indexed: the row at each place.
  const uint32_t* ids;   ///< Indexed, for a loop in memory order: each row's segment.

  Segments begins;  ///< Ranges: each segment's first input row, and its first output row.
  Segments output_begins;

  Lines lines;  ///< All that is above holds for each of them alike.
};

/// Where one row is in the caller's columns. Rows and segments count from the start of its line.
struct Place {
  int64_t input;
  int64_t output;
  int64_t segment;
  bool last;  ///< Of its segment.
  Line line{};
  int64_t position = 0;  ///< In scan order. It may be left out where that is just `output`.

  /// For kernels whose rows are packed and that need no segment's number.
  static Place packed(int64_t row) { return {row, row, 0, false}; }
};

/// What a scan found at the ends of 32 consecutive chunks. Each member has a bit for each.
struct Seams {
  uint32_t failed;
  uint32_t heads;  ///< These chunks have one, so their seams need no check.
};

/// A reach that no segment outlasts.
inline constexpr int64_t kWholeSegment = int64_t{1} << 40;

/// One pass of a repair over the tiles.
struct Phase {
  enum class Kind : uint8_t { Survey, Retry, Walk, Predict, Rerun, Write, Done };

  Kind kind;
  int reruns;     ///< Since the last walk.
  int64_t reach;  ///< A walk takes a segment's tiles in stretches of this many,
  int64_t shift;  ///< of which the first is this many short.
};

/// How far a GPU's repair has got.
struct Repair {
  uint32_t ticket;    ///< Over all phases, with one for each tile in each.
  uint32_t finished;  ///< Likewise.
  uint32_t number;    ///< Of the phase.
  Phase phase;
  uint64_t segments;
  uint64_t serial_rows;
};

/// What the blocks or threads of one run tell each other.
struct Control {
  uint32_t ticket;  ///< The next tile that nobody has taken.
  Fault fault;      ///< Once set, later kernels do nothing.
  bool all_serial;  ///< The scan is off, and every segment runs as the loop.
  uint64_t heads;   ///< Counted by a scan that finds them in the rows.

  /// Whether a segment is longer than the `Problem`'s limit of the same name. Not 0 if so.
  uint32_t over_loop_limit;
  bool over_give_up_limit;

  bool seam_failed;
  bool seam_doubted;  ///< One failed in a way that matters only if some row lifts the state,
  bool lifted;        ///< and one does.

  /// The rest is for a GPU.
  bool abandoned;         ///< So many seams failed that the scan stopped.
  uint32_t failed_warps;  ///< Those with a failed seam,
  uint32_t misfit_warps;  ///< and of those, the ones that speak for stopping.
  uint32_t slow_tiles;    ///< Those that did not soon forget a guess.
  uint32_t scanned;       ///< The blocks of a small run that are done with their tile.
  Repair repair;

  [[nodiscard]] bool needs_repair() const {
    return fault == Fault::None && !all_serial && (seam_failed || (seam_doubted && lifted));
  }
};

/// Why a run that was set up to scan or to guess went to the plain loop.
enum class Handover : uint8_t {
  None,
  ShortSegments,  ///< None was longer than `Problem::loop_limit`.
  NotForgotten,   ///< Guessing would not have paid.
  TooManyRows,    ///< Overlapping ranges held more rows than there were tiles for.
};

/// What a run tells the host.
struct Report {
  uint64_t repaired;
  int64_t segments;
  int64_t kept;
  Fault fault;
  Handover handover;
  uint64_t serial_rows;  ///< Rows that a repair or a wrong guess ran one after another.
};

struct Checkpoint;

struct Problem {
  int64_t rows;  ///< In scan order.
  /// Whether `rows` is only the most that the tiles have room for, and the offsets say how many
  /// there are.
  bool rows_are_bound;
  Segments segments;
  Placement placement;
  const Verdict* verdict;  ///< Null unless the segments were arranged.
  bool in_bands;  ///< Whether the rows and segments are only one line's, and stand for every line.

  int64_t tiles;
  int tile_rows;
  int lead;  ///< Mirrored tiles start this many rows early, which aligns them in memory.
  int descriptor_words;  ///< Over all levels.
  int64_t line_tiles;    ///< If each line has tiles of its own, how many; otherwise 0.
  bool serial;           ///< Whether there is only the plain loop.
  bool in_place;         ///< Whether an output is written over an input.
  bool guesses;          ///< Whether the plan has a guessed level.
  bool rehearsed;        ///< Whether a scan without outputs has just run,
  bool rehearses;        ///< or this is one.
  bool alone;            ///< Whether a small run's scan is one block, which prepares for itself.

  /// The dispatcher's terms. If no segment has more rows than `loop_limit`, the plain loop runs in
  /// place of the scan. If none has more than `give_up_limit`, it may take over from guesses that
  /// are not forgotten. A limit of 0 rules that out.
  int64_t loop_limit;
  int64_t give_up_limit;
  bool may_abandon;  ///< Whether a GPU's scan stops once many seams have failed.

  Control* control;  ///< Null for a GPU's loop that no other kernel comes before.
  Report* report;
  Checkpoint* checkpoint;    ///< On a CPU, if the run can be cancelled. Each thread has its own.
  int64_t* first_segment;    ///< For each tile and one more: the first that starts in or after it.
  uint64_t* descriptors;     ///< Where tiles publish what later tiles need.
  uint32_t* strand_tickets;  ///< On a CPU, a word for each strand, or each block of groups' rows.

  /// These are for a scan whose seams can fail.
  Seams* seams;
  void* records;  ///< For each tile, what a repair has to know of it. Each device has its own.
  /// On a GPU, a word for each tile, which starts as 0. A repair notes the levels that the tile has
  /// handed on, and a scan in bands the lines that have failed.
  uint32_t* marks;
  Phase phase;  ///< On a CPU, where the host steers the repair.

  /// For a GPU's loop: if not 0, each warp takes this many segments, and not a share of the rows.
  int loop_lanes;
  uint16_t* by_length;  ///< Unless null, each lot's segments from the longest to the shortest.
  int stage_rows;       ///< For a GPU's loop in bands: the rows that it fetches at once.

  /// For a CPU's loop over groups: the rows in scan order that one call takes, and into how many
  /// sets it deals the groups, so that threads can work on different ones.
  int64_t slab_begin;
  int64_t slab_end;
  int group_sets;

  /// For a GPU's loop, if a state's arrays are too large for local memory: those of so many
  /// threads.
  char* arrays;
  int64_t array_threads;

  /// For wide windows, a tree of maps: of each whole leaf of rows, of each two of those,
  /// and so on. A call that builds it takes `kLevelsAtOnce` more levels from `tree_level`.
  void* tree;
  int tree_levels;
  int tree_level;
  int64_t* tile_starts;  ///< With a GPU's tree: where each tile's first window starts.

  int64_t* kept_offsets;  ///< Null unless wanted.
  int64_t pieces;         ///< With `keep`, the parts into which the plain loop splits the rows.
  int64_t* piece_counts;
  bool needs_room;  ///< For all that ranges hold: kept rows, snapshots or gradients are stored.

  /// A backward pass writes where each segment's pieces start, and for ranges the input row at each
  /// place in scan order. Either is null if nothing is summed by it.
  int64_t* piece_offsets;
  int64_t* input_rows;

  [[nodiscard]] int64_t live_rows() const {
    return rows_are_bound ? segments.offset(segments.count) : rows;
  }
  [[nodiscard]] int64_t live_segments() const { return segments.live(); }
  /// These two hold once the offsets have been validated.
  [[nodiscard]] bool has_short_segments() const {
    return loop_limit > 0 && control->over_loop_limit == 0;
  }
  [[nodiscard]] bool all_serial() const {
    return serial || control->all_serial || has_short_segments();
  }
  /// Segments of like lengths put a row about as far through them as it is through the rows.
  [[nodiscard]] int64_t segment_near(int64_t row) const {
    const int64_t count = live_segments();
    return lesser(int64_t(float(row) / float(live_rows()) * float(count)), count - 1);
  }
  /// The first segment that starts at or after `row`. Empty ones at the end go with the last row.
  [[nodiscard]] int64_t first_from(int64_t row) const {
    return row <= 0 ? 0 : row >= live_rows() ? live_segments() : segments.first_from(row);
  }
};

/// The size of a block in every GPU kernel that has no tile.
inline constexpr int kHelperThreads = 128;

/// The driver sets local memory aside for every thread that a GPU could hold. This much is enough
/// for any state that is not large.
inline constexpr int kMostLocalArrayBytes = 257 * 8;

/// Segments are put in order of length in lots of this many.
inline constexpr int kLotSegments = 1024;

/// A GPU's loop in bands has this many stages of rows under way.
inline constexpr int kBandStages = 4;

/// The rows that a CPU's thread takes at once in the loop over groups.
inline constexpr int kGroupBlockRows = 1 << 13;
inline constexpr int kMostGroupSets = 128;

/// The lines that a CPU's thread takes side by side, in a run with so many segments. Wide bands
/// read memory best, and narrow ones leave work for more threads.
inline constexpr int kWidestBand = 1024;
constexpr int64_t band_width(int64_t segments) {
  constexpr int64_t kNarrowest = 128;
  constexpr int64_t kBandsWanted = 16;
  return lesser<int64_t>(divide_up(segments, kBandsWanted * kNarrowest) * kNarrowest, kWidestBand);
}

inline constexpr int kLevelsAtOnce = 5;
/// A GPU's block stages so many leaves of a window's rows.
inline constexpr int kWindowLeaves = 16;

/// A backward pass sums a gradient over this many neighbouring lines before it stores any of it.
inline constexpr int kSummedLines = 32;

/// Tiles pass their summaries on in groups of this many.
inline constexpr int kGroupTiles = 32;

/// A GPU run has a descriptor for each tile, and after those one for each group. They lie in sets
/// of 32.
constexpr int64_t descriptors_per_level(int64_t tiles) {
  return divide_up<int64_t>(tiles + divide_up<int64_t>(tiles, kGroupTiles), 32) * 32;
}

/// A tile's record has room for three states and this much more.
inline constexpr int kRecordBytes = 24;

/// The words of the descriptor in which a tile publishes how many rows have been kept.
inline constexpr int kKeptDescriptorWords = 2;

}  // namespace scanjit::kernel
