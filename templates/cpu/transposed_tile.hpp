// A thread's copy of one tile, turned so that the same row of every chunk lies side by side.
// Dense columns are transposed straight from and to memory, and the rest through a buffer.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cpu/heads.hpp"
#include "templates/cpu/lookahead.hpp"
#include "templates/cpu/transpose.hpp"

namespace scanjit::kernel {

template <class... C>
constexpr int row_bytes(List<C...> /*columns*/) {
  return ((C::kPerRow ? sizeof(typename C::Stored) : 0) + ... + 0);
}

template <class Op, int kChunkRows>
class TransposedTile {
 public:
  static constexpr int kRows = kChunks * kChunkRows;

  /// A tile of a column is as many streams as its values have bytes.
  static constexpr int kStreams =
      row_bytes(typename Op::Inputs{}) + (Op::kKeeps ? 0 : row_bytes(typename Op::Outputs{}));
  using Ahead = Lookahead<kStreams, kRows>;

  Heads<kChunkRows> heads;
  Table<typename Op::Row, typename Op::RowFields> rows[kChunkRows];
  Table<typename Op::Output, typename Op::OutputFields> outputs[kChunkRows];

  void load(const Run<Op>& run, const Span& span) {
    locate(run.problem, span);
    Op::Inputs::each([&]<class C>(C column) {
      Places places = C::kPerRow ? sources_ : by_segment();
      places.first -= C::kLag;
      read<typename C::Stored>(run.columns.views[C::kIndex], places, span.size(),
                               values_of(rows[0], column));
    });
  }

  /// Writes the outputs, except that with `keep` it leaves those of rows to `store_kept`.
  void store(const Run<Op>& run, const Span& span) {
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow && !Op::kKeeps) {
        write<typename C::Stored>(run.columns.views[C::kIndex], targets_, span.size(),
                                  values_of(outputs[0], column));
      }
    });
    if constexpr (Op::kSegmentOutputs) {
      const Columns<Op> columns = run.columns;
      span.for_segments(run.problem.segments, [&](int64_t segment, int64_t first, int64_t end) {
        if (first == end || end > span.end) return;
        const auto last = uint32_t(end - 1 - span.begin);
        columns.store({0, 0, segment, true}, outputs[last % kChunkRows].get(last / kChunkRows),
                      /*has_row=*/false);
      });
    }
  }

  /// Finds how many rows are kept before each, and gives the count of all.
  int rank(int size) {
    auto* kept = reinterpret_cast<bool*>(buffer_);
    Transposer<1, kChunkRows>::to_chunks(values_of<&Op::Output::kept>(outputs[0]),
                                         static_cast<void*>(kept), sizeof outputs[0]);
    int count = 0;
    for (int at = 0; at < size; count += kept[at++]) ranks_[at] = count;
    return ranks_[size] = count;
  }
  [[nodiscard]] int kept_before(int at) const { return ranks_[at]; }

  /// After `rank`, writes the kept rows from row `first` of the outputs on.
  void store_kept(const Run<Op>& run, int size, int64_t first) {
    Op::Outputs::each([&]<class C>(C column) {
      if constexpr (C::kPerRow) {
        write<typename C::Stored>(run.columns.views[C::kIndex], {.first = first}, size,
                                  values_of(outputs[0], column));
      }
    });
  }

  /// For those columns whose rows in `span` lie together. The others fetch what is at hand.
  Ahead look_ahead(const Run<Op>& run, const Span& span) {
    if (span.begin >= span.end || Op::Cursor::kMoves) return {};
    uint64_t* stream = streams_;
    const auto add = [&]<class C>(C column) {
      if constexpr (C::kPerRow) {
        const bool dense = run.columns.wanted(column) && run.columns.views[C::kIndex].stride == 1;
        const auto first =
            dense ? uint64_t(run.columns.address(column, span.begin)) : uint64_t(rows);
        for (uint64_t part = 0; part < sizeof(typename C::Stored); ++part)
          *stream++ = first + part * kRows;
      }
    };
    Op::Inputs::each(add);
    if constexpr (!Op::kKeeps) Op::Outputs::each(add);
    return Ahead(streams_);
  }

 private:
  // The rows of a column that a tile's rows are: those listed, or else those from `first` on. A lag
  // can make that negative, and row 0 then stands in.
  struct Places {
    const int64_t* listed = nullptr;
    int64_t first = 0;
  };

  [[nodiscard]] Places by_segment() const { return {.listed = segments_}; }

  void locate(const Problem& problem, const Span span) {
    sources_ = targets_ = {.first = span.begin};
    if constexpr (Op::kMapped) {
      using Cursor = typename Op::Cursor;
      const auto for_rows = [span](int64_t first, int64_t end, auto visit) {
        for (int64_t row = greater(first, span.begin); row < lesser(end, span.end); ++row)
          visit(row - span.begin, row);
      };
      if constexpr (Cursor::Kind::kIndexed && !Cursor::kReverse) {
        sources_ = targets_ = {.listed = problem.placement.index + span.begin};
      } else if constexpr (Cursor::kMoves) {
        sources_ = {.listed = inputs_};
        targets_ = {.listed = outputs_};
        const Problem copy = problem;
        Cursor cursor(copy, 0);
        span.for_segments(copy.segments, [&](int64_t segment, int64_t first, int64_t end) {
          cursor.enter(segment);
          for_rows(first, end, [&](int64_t at, int64_t row) {
            const Place place = cursor.at(row);
            inputs_[at] = place.input;
            outputs_[at] = place.output;
          });
        });
      }
      bool wanted = false;
      Op::Inputs::each([&]<class C>(C) { wanted |= !C::kPerRow; });
      if (!wanted) return;
      span.for_segments(problem.segments, [&](int64_t segment, int64_t first, int64_t end) {
        for_rows(first, end, [&](int64_t at, int64_t /*row*/) { segments_[at] = segment; });
      });
    }
  }

  static bool is_whole(const View& view, const Places& places, int size) {
    return places.listed == nullptr && places.first >= 0 && view.stride == 1 && size == kRows;
  }

  // Calls `visit` with each row of the tile and its element of a column.
  template <class Stored>
  static void for_elements(const View view, const Places places, int size, auto visit) {
    auto* data = static_cast<Stored*>(view.data);
    if (Op::kMapped && places.listed != nullptr) {
      for (int at = 0; at < size; ++at) visit(at, data[places.listed[at] * view.stride]);
    } else {
      int at = 0;
      for (; at < size && places.first + at < 0; ++at) visit(at, data[0]);
#pragma clang loop vectorize(enable) interleave(disable)
      for (; at < size; ++at) visit(at, data[(places.first + at) * view.stride]);
    }
  }

  template <class Stored, class T>
  [[gnu::noinline]] void read(const View& view, const Places& places, int size, T* lanes) {
    const void* chunks = buffer_;
    if (__is_same(Stored, T) && is_whole(view, places, size)) {
      chunks = static_cast<const T*>(view.data) + places.first;
    } else {
      T* values = reinterpret_cast<T*>(buffer_);
      for_elements<Stored>(view, places, size, [=](int at, Stored value) { values[at] = value; });
      __builtin_memset(values + size, 0, (kRows - size) * sizeof(T));
    }
    Transposer<sizeof(T), kChunkRows>::to_lanes(chunks, lanes, sizeof rows[0]);
  }

  template <class Stored, class T>
  [[gnu::noinline]] void write(const View& view, const Places& places, int size, const T* lanes) {
    if (view.data == nullptr) return;
    const bool whole = !Op::kKeeps && sizeof(Stored) == sizeof(T) && is_whole(view, places, size);
    T* values = whole ? static_cast<T*>(view.data) + places.first : reinterpret_cast<T*>(buffer_);
    Transposer<sizeof(T), kChunkRows>::to_chunks(lanes, static_cast<void*>(values),
                                                 sizeof outputs[0]);
    if (whole) return;
    if constexpr (Op::kKeeps) {
      // A row that is not kept is overwritten by the next one that is.
      for (int at = 0; at < size; ++at) values[ranks_[at]] = values[at];
      size = ranks_[size];
    }
    for_elements<Stored>(view, places, size,
                         [=](int at, Stored& element) { element = Stored(values[at]); });
  }

  static constexpr int kListed = Op::kMapped ? kRows : 1;

  alignas(kLineBytes) char buffer_[kRows * sizeof(uint64_t)];
  Places sources_;
  Places targets_;
  int64_t inputs_[kListed];
  int64_t outputs_[kListed];
  int64_t segments_[kListed];
  int ranks_[Op::kKeeps ? kRows + 1 : 1];
  uint64_t streams_[kStreams + 1];
};

}  // namespace scanjit::kernel
