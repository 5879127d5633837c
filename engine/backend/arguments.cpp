// The layout is worked out twice by the same code: once for its size, and once in real memory.
#include "engine/backend/arguments.hpp"

#include <algorithm>

#include "engine/request/columns.hpp"
#include "engine/request/segments.hpp"

namespace scanjit::engine {
namespace {

using kernel::divide_up;

constexpr std::size_t kAlignment = 256;

// A piece is one thread's work, and one block sums the counts of them all.
constexpr std::int64_t kRowsPerPiece = 256;
constexpr std::int64_t kMaxPieces = 1 << 15;

// For the large states of all a GPU's threads. The largest leaves room for three blocks.
constexpr std::int64_t kMaxArrayBytes = 256 << 20;

// Without an executor it only measures.
class ScratchLayout {
 public:
  ScratchLayout(const Generated& code, const Job& job, Executor* executor, void* block)
      : code_(code), job_(job), executor_(executor), block_(static_cast<char*>(block)) {}

  [[nodiscard]] std::size_t used() const { return used_; }

  Arguments lay_out(std::int64_t rows) {
    Arguments arguments;
    kernel::Problem& problem = arguments.problem;
    problem.rows = rows;
    problem.rows_are_bound = job_.form.access.placement == Placement::Ranges;
    problem.segments = job_.segments;
    problem.placement = job_.placement;
    problem.in_place = job_.form.in_place;
    problem.guesses = code_.guesses;
    add_segments(problem);
    add_tiles(problem);
    // Without rows there is no tile, and the loop sees to the empty segments.
    problem.serial = code_.variant.is_loop() || problem.tiles == 0;
    if (code_.keeps) {
      problem.kept_offsets = job_.request.kept_offsets
                                 ? static_cast<std::int64_t*>(job_.request.kept_offsets->data())
                                 : nullptr;
      problem.writes_kept = !job_.request.outputs.empty();
      problem.pieces = std::min(rows / kRowsPerPiece + 1, kMaxPieces);
      problem.piece_counts = take<std::int64_t>(problem.pieces);
    }
    if (orders_segments(problem)) problem.by_length = take<std::uint16_t>(problem.segments.count);
    if (code_.variant.is_cuda() && code_.variant.tile.slice == 0 &&
        code_.array_bytes > kernel::kMostLocalArrayBytes)
      add_arrays(problem);
    add_columns(arguments.views);
    return arguments;
  }

 private:
  template <class T>
  T* take(std::size_t count) {
    char* start = block_ != nullptr ? block_ + used_ : nullptr;
    used_ += divide_up(count * sizeof(T), kAlignment) * kAlignment;
    return reinterpret_cast<T*>(start);
  }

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

  void add_arrays(kernel::Problem& problem) {
    const std::int64_t blocks = kMaxArrayBytes / code_.array_bytes / kernel::kHelperThreads;
    problem.array_threads = std::clamp<std::int64_t>(
        std::max(problem.segments.count, problem.pieces), 1, blocks * kernel::kHelperThreads);
    problem.arrays = take<char>(problem.array_threads * code_.array_bytes);
  }

  void add_tiles(kernel::Problem& problem) {
    const TileShape& tile = code_.variant.tile;
    problem.tile_rows = tile.rows();
    if (code_.variant.kernel == Kernel::AxisScan) {
      const std::int64_t warps = tile.tiles_per_block;
      problem.line_tiles = divide_up<std::int64_t>(job_.segments.length, problem.tile_rows);
      problem.tiles = divide_up(job_.segments.count, warps) * warps * problem.line_tiles;
    } else if (problem.tile_rows > 0) {
      problem.tiles = divide_up<std::int64_t>(problem.rows, problem.tile_rows);
    }
    const std::int64_t tiles = problem.tiles;
    problem.descriptor_words = code_.descriptor_words;
    problem.control = take<kernel::Control>(1);
    problem.descriptors =
        take<std::uint64_t>(kernel::descriptors_per_level(tiles) * code_.descriptor_words);
    if (code_.variant.is_cuda()) problem.first_segment = take<std::int64_t>(tiles + 1);
    if (code_.checked) {
      problem.seams = take<kernel::Seams>(tiles * (tile.tile_chunks() / 32));
      problem.records = take<char>(tiles * (3 * code_.state_bytes + kernel::kRecordBytes));
      if (code_.variant.is_cuda()) problem.handed = take<std::uint32_t>(tiles + 1);
    } else if (code_.guesses) {
      problem.strand_tickets = take<std::uint32_t>(tiles);
    }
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
    const bool indexed = job_.form.access.placement == Placement::Indexed;
    const Arranged arranged{.offsets = take<std::int64_t>(arrangement.count + 1),
                            .index = indexed ? take<std::int64_t>(arrangement.rows) : nullptr,
                            .verdict = take<kernel::Verdict>(1)};
    void* work = take<char>(
        job_.device.is_cuda() ? arrangement_work_bytes(arrangement, job_.device.ordinal()) : 0);
    if (executor_ != nullptr && code_.variant.kernel == Kernel::GroupLoop) {
      placement.ids = number_on_host(arrangement, arranged, !job_.overwrites_keys);
    } else if (executor_ != nullptr) {
      executor_->arrange(arrangement, arranged, work);
    }
    problem.segments.offsets = arranged.offsets;
    problem.verdict = arranged.verdict;
    placement.index = arranged.index;
    if (job_.form.access.placement == Placement::Ranges) {
      placement.begins = as_offsets(arrangement.columns[0]);
      placement.output_begins =
          as_offsets(arrangement.columns[arrangement.columns.size() == 3 ? 2 : 0]);
    }
  }

  void add_columns(std::vector<kernel::View>& views) {
    const auto view_of = [](Column column) {
      return kernel::View{const_cast<void*>(column.data()), column.stride()};
    };
    const std::vector<Slot>& slots = code_.variant.access.signature.columns;
    views.reserve(slots.size());
    for (auto given = job_.columns.begin(); const Slot& slot : slots)
      views.push_back(view_of(slot.marks_heads() ? job_.request.segments.columns()[0] : *given++));
    for (const auto& [input, row_for_row] : job_.overlaps) {
      if (code_.recalls || !row_for_row) views[input] = view_of(copy_of(job_.columns[input]));
    }
  }

  const Generated& code_;
  const Job& job_;
  Executor* executor_;
  char* block_;
  std::size_t used_ = 0;
};

}  // namespace

std::size_t scratch_bytes(const Generated& code, const Job& job, std::int64_t most_rows) {
  ScratchLayout layout(code, job, nullptr, nullptr);
  layout.lay_out(std::min(job.rows, most_rows));
  return layout.used() + kAlignment;
}

Arguments make_arguments(const Generated& code, const Job& job, Executor& executor) {
  auto* block = static_cast<char*>(executor.allocate(scratch_bytes(code, job, job.rows)));
  block += -reinterpret_cast<std::uintptr_t>(block) % kAlignment;
  return ScratchLayout(code, job, &executor, block).lay_out(job.rows);
}

}  // namespace scanjit::engine
