// The layout is worked out twice by the same code: once for its size, and once in real memory.
#include "engine/backend/arguments.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "engine/core/arena.hpp"
#include "engine/request/columns.hpp"
#include "engine/request/segments.hpp"

namespace scanjit::engine {
namespace {

using kernel::divide_up;

// A piece is one thread's work, and one block sums the counts of them all.
constexpr std::int64_t kRowsPerPiece = 256;
constexpr std::int64_t kMaxPieces = 1 << 15;

// For the large states of all a GPU's threads. The largest leaves room for three blocks.
constexpr std::int64_t kMaxArrayBytes = 256 << 20;

// Without an executor it only measures.
class ScratchLayout : public Arena {
 public:
  ScratchLayout(const Generated& code, const Job& job, Executor* executor, void* block)
      : Arena(block), code_(code), access_(code.variant.access), job_(job), executor_(executor) {}

  Arguments lay_out(std::int64_t most_rows) {
    Arguments arguments;
    kernel::Problem& problem = arguments.problem;
    problem.rows = std::min(job_.rows, most_rows / job_.lines());
    problem.rows_are_bound = access_.placement == Placement::Ranges;
    problem.segments = job_.segments;
    problem.placement = job_.placement;
    problem.in_bands = code_.variant.in_bands();
    problem.in_place = job_.form.in_place;
    problem.guesses = code_.guesses;
    add_segments(problem);
    if (access_.axes > 0 && !problem.in_bands) join_lines(problem);
    if (access_.is_mirrored()) mirror(problem);
    const std::int64_t rows = problem.rows;
    code_.variant.is_backward() ? add_backward(problem) : add_tiles(problem);
    problem.needs_room =
        code_.keeps ? !job_.request.outputs.empty() : access_.signature.snapshot_rows > 0;
    if (code_.has(Entry::Summarise)) add_tree(problem);
    if (code_.keeps) {
      problem.kept_offsets = job_.request.kept_offsets
                                 ? static_cast<std::int64_t*>(job_.request.kept_offsets->data())
                                 : nullptr;
      problem.pieces = std::min(rows / kRowsPerPiece + 1, kMaxPieces);
      problem.piece_counts = take<std::int64_t>(problem.pieces);
    }
    if (orders_segments(problem)) problem.by_length = take<std::uint16_t>(problem.segments.count);
    if (code_.variant.is_cuda() && code_.variant.tile.slice == 0 && !problem.in_bands &&
        code_.array_bytes > kernel::kMostLocalArrayBytes)
      add_arrays(problem);
    if (!runs_unprepared(problem)) problem.control = take<kernel::Control>(1);
    add_columns(arguments);
    return arguments;
  }

 private:
  Column copy_of(Column column) {
    const auto [begin, bytes] = footprint_of(column);
    char* copy = take<char>(bytes);
    if (executor_ == nullptr || bytes == 0) return column;
    executor_->copy(copy, begin, bytes);
    return {column.type(), copy + (static_cast<const char*>(column.data()) - begin), column.size(),
            column.stride()};
  }

  // A warp of the staged loop runs for as long as its longest segment.
  [[nodiscard]] bool orders_segments(const kernel::Problem& problem) const {
    const kernel::Segments& segments = problem.segments;
    return code_.has(Entry::Loop) && code_.variant.tile.slice > 0 &&
           segments.form != kernel::Segments::Form::Length &&
           segments.count >= kernel::kLotSegments &&
           problem.rows >= kLeastRowsForLane * segments.count;
  }

  // A narrow window is quicker to summarise row by row.
  void add_tree(kernel::Problem& problem) {
    const TileShape& tile = code_.variant.tile;
    if (job_.widest <= tile.halo) return;
    problem.tree_levels = std::bit_width(static_cast<std::uint64_t>(job_.widest / tile.rows()));
    const std::int64_t tiles = code_.has(Entry::Bridge) ? problem.rows / tile.window_rows + 1 : 0;
    problem.tree = take<char>((2 * (problem.rows / tile.rows()) + tiles) * code_.map_bytes);
    problem.tile_starts = take<std::int64_t>(tiles);
  }

  void add_arrays(kernel::Problem& problem) {
    const std::int64_t blocks = kMaxArrayBytes / code_.array_bytes / kernel::kHelperThreads;
    problem.array_threads = std::clamp<std::int64_t>(
        std::max(problem.segments.count, problem.pieces), 1, blocks * kernel::kHelperThreads);
    problem.arrays = take<char>(problem.array_threads * code_.array_bytes);
  }

  // A GPU's loop needs nothing but its launch, if no offset can be wrong.
  [[nodiscard]] bool runs_unprepared(const kernel::Problem& problem) const {
    return code_.variant.is_cuda() && code_.has(Entry::Loop) && code_.variant.is_loop() &&
           !code_.keeps && problem.segments.form == kernel::Segments::Form::Length;
  }

  void count_tiles(kernel::Problem& problem) const {
    const TileShape& tile = code_.variant.tile;
    problem.tile_rows = tile.rows();
    const std::int64_t lines =
        divide_up<std::int64_t>(job_.lines(), tile.tiles_per_block) * tile.tiles_per_block;
    if (code_.variant.kernel == Kernel::AxisScan || code_.variant.kernel == Kernel::BandScan) {
      problem.line_tiles = divide_up<std::int64_t>(job_.rows, problem.tile_rows);
      problem.tiles = lines * problem.line_tiles;
    } else if (problem.tile_rows > 0 && problem.rows > 0 && !code_.variant.is_loop()) {
      problem.tiles = divide_up<std::int64_t>(problem.rows + problem.lead, problem.tile_rows);
    }
  }

  void add_tiles(kernel::Problem& problem) {
    count_tiles(problem);
    const std::int64_t tiles = problem.tiles;
    // Without rows there is no tile, and the loop sees to the empty segments.
    problem.serial = code_.variant.is_loop() || tiles == 0;
    problem.descriptor_words = code_.descriptor_words;
    problem.descriptors =
        take<std::uint64_t>(kernel::descriptors_per_level(tiles) * code_.descriptor_words);
    const bool on_gpu = code_.variant.is_cuda();
    if (on_gpu && problem.line_tiles == 0 && !runs_unprepared(problem))
      problem.first_segment = take<std::int64_t>(tiles + 1);
    if (code_.checked && on_gpu) problem.marks = take<std::uint32_t>(tiles + 1);
    if (code_.checked && !problem.in_bands) {
      problem.seams = take<kernel::Seams>(tiles * (code_.variant.tile.tile_chunks() / 32));
      problem.records = take<char>(tiles * (3 * code_.state_bytes + kernel::kRecordBytes));
    } else if (code_.guesses) {
      problem.strand_tickets = take<std::uint32_t>(tiles);
    }
  }

  // Across lines, each lane of a block has a descriptor, and so counts as a tile.
  void add_backward(kernel::Problem& problem) {
    const TileShape& tile = code_.variant.tile;
    const kernel::Lines& lines = problem.placement.lines;
    problem.piece_offsets = job_.piece_offsets;
    problem.input_rows = job_.input_rows;
    problem.serial = code_.variant.kernel == Kernel::BackwardLoop;
    problem.line_tiles = 1;
    if (problem.serial) return;
    const auto whole_warps = [](std::int64_t count) { return divide_up(count, 32L) * 32; };
    if (!code_.variant.is_across()) {
      problem.tiles = divide_up<std::int64_t>(lines.count * job_.chunks(), tile.chunks);
    } else {
      const std::int64_t inner = access_.signature.sums_bands() ? lines.sizes[0] : lines.count;
      problem.line_tiles = std::max(divide_up<std::int64_t>(job_.chunks(), tile.chunks / 32), 1L);
      problem.tiles = lines.count / inner * whole_warps(inner) * problem.line_tiles;
    }
    problem.descriptor_words = code_.descriptor_words;
    problem.descriptors =
        take<std::uint64_t>(kernel::descriptors_per_level(problem.tiles) * code_.descriptor_words);
  }

  // For kernels that take the segments of all the lines end to end.
  void join_lines(kernel::Problem& problem) {
    kernel::Segments& segments = problem.segments;
    problem.rows *= job_.lines();
    if (job_.form.regular && (segments.count <= 1 || segments.total % segments.length == 0)) {
      segments.length = std::min(segments.length, segments.total);
      segments.count *= job_.lines();
      segments.total *= job_.lines();
      return;
    }
    const Repetition repetition(segments, problem.verdict, job_.lines());
    const Arranged repeated{.offsets = take<std::int64_t>(repetition.size()),
                            .verdict = take<kernel::Verdict>(1)};
    if (executor_ != nullptr) executor_->repeat(repetition, repeated);
    adopt(repeated, repetition.size() - 1, problem);
  }

  static void adopt(const Arranged& arranged, std::int64_t count, kernel::Problem& problem) {
    problem.segments = {
        .offsets = arranged.offsets,
        .count = count,
        .length = 0,
        .total = 0,
        .form = kernel::Segments::Form::Int64,
        .found = arranged.verdict != nullptr ? &arranged.verdict->segments : nullptr};
    problem.verdict = arranged.verdict;
  }

  void mirror(kernel::Problem& problem) const {
    constexpr int kMostAligned = 32;  // The rows of a tile, or of a slice, are a multiple of this.
    problem.segments.mirrored = true;
    if (problem.segments.offsets != nullptr) problem.segments.total = problem.rows;
    if (code_.variant.is_cuda())
      problem.lead = static_cast<int>(-problem.rows & (kMostAligned - 1));
  }

  void add_segments(kernel::Problem& problem) {
    const bool uploads = job_.host_bounds && job_.device.is_cuda();
    if (code_.variant.access.signature.has_key()) {
      problem.segments = {nullptr, job_.rows > 0 ? 1 : 0, job_.rows, job_.rows,
                          kernel::Segments::Form::Length};
    } else if (job_.arrangement) {
      Arrangement arrangement = *job_.arrangement;
      if (uploads)
        std::ranges::transform(arrangement.columns, arrangement.columns.begin(),
                               [&](Column each) { return copy_of(each); });
      arrange(arrangement, problem);
    } else if (uploads) {
      problem.segments = as_offsets(copy_of(job_.request.segments.columns()[0]));
    }
  }

  void arrange(const Arrangement& arrangement, kernel::Problem& problem) {
    kernel::Placement& placement = problem.placement;
    // That numbers the rows as it goes, and has no offsets.
    if (code_.variant.kernel == Kernel::GroupLoop) return;
    const Arranged arranged{
        .offsets = take<std::int64_t>(arrangement.count + 1),
        .index = take<std::int64_t>(access_.placement == Placement::Indexed ? arrangement.rows : 0),
        .verdict = take<kernel::Verdict>(1)};
    work_ = take<char>(
        job_.device.is_cuda() ? arrangement_work_bytes(arrangement, job_.device.ordinal()) : 0);
    if (executor_ != nullptr) executor_->arrange(arrangement, arranged, work_);
    adopt(arranged, arrangement.count, problem);
    placement.index = arranged.index;
    if (access_.placement == Placement::Ranges) {
      placement.begins = as_offsets(arrangement.columns[0]);
      placement.output_begins =
          as_offsets(arrangement.columns[arrangement.columns.size() == 3 ? 2 : 0]);
    }
  }

  using View = Job::View;

  void add_columns(Arguments& arguments) {
    const std::vector<Slot>& slots = access_.signature.columns;
    std::vector<View> views = job_.views;
    if (access_.signature.has_key()) {
      const Column keys = job_.request.segments.columns()[0];
      views.push_back({{const_cast<void*>(keys.data()), keys.stride()}, {}});
    }
    for (const auto& [input, row_for_row] : job_.overlaps) {
      if (!code_.recalls && row_for_row) continue;
      const Column given = job_.columns[input];
      views[input].data =
          const_cast<char*>(static_cast<const char*>(copy_of(given).data())) +
          (static_cast<char*>(views[input].data) - static_cast<const char*>(given.data()));
    }
    arguments.views.reserve(2 * slots.size() * view_words(access_));
    for (std::size_t i = 0; i < slots.size(); ++i) append(slots[i], views[i], arguments.views);
    for (std::size_t i = 0; access_.placement == Placement::Sorted && i < slots.size(); ++i)
      append(slots[i], sorted(slots[i], views[i], arguments), arguments.views);
  }

  // A copy in scan order, of a column whose rows are read or written where they lie.
  View sorted(const Slot& slot, const View& view, Arguments& arguments) {
    const bool is_wanted = job_.columns[&slot - access_.signature.columns.data()].size() > 0;
    if (!is_wanted || slot.is_per_segment() || view.stride == 0 ||
        (code_.keeps && slot.is_written()))
      return view;
    void* copy = take<char>(job_.rows * slot.stored_bytes());
    const Permutation permutation{view,
                                  copy,
                                  slot.stored_bytes(),
                                  &*job_.arrangement,
                                  work_,
                                  arguments.problem.verdict,
                                  slot.is_written()};
    if (slot.is_written()) {
      arguments.returns.push_back(permutation);
    } else if (executor_ != nullptr) {
      executor_->permute(permutation);
    }
    return {{copy, 1}, {}};
  }

  // Mirrored rows start at the end. So do mirrored lines, where they are taken end to end.
  void append(const Slot& slot, View view, ViewWords& words) const {
    auto address = reinterpret_cast<std::intptr_t>(view.data);
    const auto flip = [&](std::int64_t& stride, std::int64_t size) {
      if (!access_.is_mirrored() || view.data == nullptr) return;
      address += std::max<std::int64_t>(size - 1, 0) * stride * slot.stored_bytes();
      stride = -stride;
    };
    if (!slot.is_per_segment())
      flip(view.stride, slot.source == Slot::Source::Chunk ? job_.chunks() : job_.rows);
    for (int axis = 0; axis < access_.axes && !code_.variant.in_bands(); ++axis)
      flip(view.across[axis], job_.placement.lines.sizes[axis]);
    words.insert(words.end(), {address, view.stride});
    words.insert(words.end(), view.across, view.across + access_.axes);
  }

  const Generated& code_;
  const Access& access_;
  const Job& job_;
  Executor* executor_;
  void* work_ = nullptr;  // The arrangement's.
};

}  // namespace

std::size_t scratch_bytes(const Generated& code, const Job& job, std::int64_t most_rows) {
  ScratchLayout layout(code, job, nullptr, nullptr);
  layout.lay_out(most_rows);
  return layout.bytes();
}

Arguments make_arguments(const Generated& code, const Job& job, Executor& executor) {
  constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();
  const std::size_t bytes = scratch_bytes(code, job, kAll);
  void* block = bytes > Arena::kAlignment ? executor.allocate(bytes) : nullptr;
  return ScratchLayout(code, job, &executor, block).lay_out(kAll);
}

}  // namespace scanjit::engine
