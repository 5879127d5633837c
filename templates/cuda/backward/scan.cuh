// The backward pass as a scan: one pass over memory, with a chunk to each thread. Tiles and their
// threads go from the last chunk to the first, so the carries are those of a forward scan.
#pragma once

#include "templates/cuda/backward/loop.cuh"
#include "templates/cuda/backward/rows.cuh"
#include "templates/cuda/bands/carry.cuh"
#include "templates/cuda/carry.cuh"

namespace scanjit::kernel {

/// The adjoint's maps, as the carries take them.
template <class Op, int kWords>
struct AdjointLevel : Op::Backward {
  using Map = typename Op::Backward::Map;
  using Varying = Map;
  static constexpr int kFirstWord = 0;
  static constexpr int kDescriptorWords = kWords;

  static Map varying(const Map& map) { return map; }
  static Map of_tile(const Map& map, const typename Op::Uniforms& /*uniforms*/) { return map; }
  static Map of_group(const Map& map, const typename Op::Uniforms& /*uniforms*/) { return map; }
};

/// A chunk's summary is known if it has a segment's last row, or no row.
template <class Level>
struct ChunkSummary : Summary<Level> {
  bool opens;  ///< Whether its own last row is such.
};

inline ChunkOfLine chunk_of_line(const Problem& problem, const Line& line, int64_t base, int rows,
                                 bool exists) {
  const int64_t left = base < 0 ? 0 : greater<int64_t>(problem.live_rows() - base, 0);
  return {line, greater<int64_t>(base, 0), int(lesser<int64_t>(left, rows)), exists};
}

/// A block's threads have consecutive chunks, of one line after another.
template <class Op, int kWarps>
class Along {
 public:
  Along(const Problem& problem, uint32_t ticket) : problem_(problem), tile_(ticket) {}

  [[nodiscard]] ChunkOfLine chunk() const {
    const Lines& lines = problem_.placement.lines;
    const int64_t chunks = divide_up<int64_t>(problem_.rows, Op::kSnapshotRows);
    const int64_t own =
        lines.count * chunks - 1 - int64_t{tile_} * kWarps * kLanes - thread_index();
    const int64_t line = Op::kAxes > 0 && own > 0 ? own / chunks : 0;
    return chunk_of_line(problem_, lines.numbered<Op::kAxes>(line),
                         (own - line * chunks) * Op::kSnapshotRows, Op::kSnapshotRows, true);
  }

  template <class Level>
  typename Level::Part entering(const ChunkSummary<Level>& own,
                                const typename Op::Uniforms& uniforms) const {
    return carry<Level, kWarps>(own, own.opens, problem_, tile_, uniforms).entering;
  }

 private:
  const Problem& problem_;
  uint32_t tile_;
};

/// A block's warps have consecutive chunks of a band, with a line to each lane. Tickets go across
/// all the bands first.
template <class Op, int kWarps>
class Across {
 public:
  Across(const Problem& problem, uint32_t ticket)
      : problem_(problem), ticket_(ticket), tile_(int(ticket / bands_)) {}

  [[nodiscard]] ChunkOfLine chunk() const {
    const int64_t number = int64_t{ticket_ - tile_ * bands_} * kLanes + lane_index();
    const int64_t chunks = divide_up<int64_t>(problem_.rows, Op::kSnapshotRows);
    const int64_t own = chunks - 1 - int64_t{tile_} * kWarps - warp_index();
    return chunk_of_line(problem_, lines_[number], own * Op::kSnapshotRows, Op::kSnapshotRows,
                         lines_.exists(number));
  }

  // Only a line's last chunk has to be known, since a map also ignores what follows a segment.
  template <class Level>
  typename Level::Part entering(Summary<Level> own, const typename Op::Uniforms& uniforms) const {
    own.known = tile_ == 0 && warp_index() == 0;
    const Link link{ticket_ * kLanes + lane_index(), bands_ * kLanes, lesser(tile_, kWarps),
                    tile_ + 1 < problem_.line_tiles};
    return BandCarry<Level, kWarps, typename Op::Uniforms>(problem_, link, uniforms)
        .edges(own)
        .entering;
  }

 private:
  const Problem& problem_;
  const PaddedLines<Op> lines_{problem_};
  const uint32_t bands_ = uint32_t(divide_up<int64_t>(lines_.count(), kLanes));
  uint32_t ticket_;
  int tile_;
};

template <class Level, class Op, int kBatch, class Rows>
ChunkSummary<Level> summarise(Retracer<Op, kBatch>& retracer, Rows& rows, int size,
                              const typename Op::Uniforms& uniforms) {
  using Backward = typename Op::Backward;
  ChunkSummary<Level> own{{Backward::identity(uniforms), {}, size == 0}, size == 0};
  const auto extend = [&](int row, const auto& state, const auto& values, bool head, bool last) {
    own.map = Backward::extend(own.map, state, values, head, last, uniforms);
    own.known |= last;
    own.opens |= last && row == size - 1;
  };
  retracer.unwind(rows, extend, [] {});
  own.state = Backward::decode(own.map, {}, uniforms);
  return own;
}

/// With no `kWords`, the gradients need nothing of later rows.
template <BackwardOperator Op, class Geometry, class Rows, int kBatch, int kWords>
  requires BackwardMaps<Op>
void scan_backward(const Run<Op>& run) {
  if (!begin_backward(run)) return;
  auto& ticket = block_shared<uint32_t>();
  if (thread_index() == 0) ticket = fetch_add(&run.problem.control->ticket, 1);
  sync_block();
  const Geometry geometry(run.problem, ticket);
  const ChunkOfLine chunk = geometry.chunk();
  Rows rows;
  if constexpr (Rows::kStaged) rows.fetch(run.columns, chunk);
  Retracer<Op, kBatch> retracer(run, chunk.line, chunk.exists);
  const typename Op::State snapshot = retracer.take(chunk.base, chunk.base + chunk.size);
  await_async_copies();
  sync_warp();

  retracer.recall(rows, snapshot);
  typename Op::Backward::Adjoint adjoint{};
  if constexpr (kWords > 0) {
    using Level = AdjointLevel<Op, kWords>;
    const auto own = summarise<Level>(retracer, rows, chunk.size, run.uniforms);
    adjoint = Op::Backward::narrow(geometry.template entering<Level>(own, run.uniforms));
  }
  retracer.pull(rows, adjoint, SumWarp{});
  if constexpr (Rows::kStaged) rows.store(run.columns, chunk);
}

}  // namespace scanjit::kernel
