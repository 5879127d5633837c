// Turns chunks into rows of lanes, and back, with Clang's portable vectors.
#pragma once

#include "templates/cpu/lanes.hpp"

namespace scanjit::kernel {

template <class, int... kValues>
struct Indices {};
template <int kCount>
using IndicesTo = __make_integer_seq<Indices, int, kCount>;

struct Scattered {
  const void* const* starts;  ///< Of each chunk.
};

/// For values of `kBytes` bytes. Rows of lanes are `pitch` bytes apart.
///
/// Shuffles are cheap only within 16 bytes. So each 16-byte piece of a vector belongs to a chunk of
/// its own, and the squares that the pieces of `kSide` vectors form are transposed side by side.
template <int kBytes, int kChunkRows, int kLanes = kChunks>
class Transposer {
 public:
  /// `chunks` is where they lie end to end, unless they are `Scattered`.
  [[gnu::noinline]] static void to_lanes(auto chunks, void* lanes, int pitch) {
    for_squares([&](int row, int lane) {
      char* to = static_cast<char*>(lanes) + row * pitch + lane * kBytes;
      Vector square[kSide];
#pragma unroll
      for (int i = 0; i < kSide; ++i) square[i] = read_pieces<kWidth>(chunks, lane + i, row);
      transpose(square);
#pragma unroll
      for (int i = 0; i < kSide; ++i) __builtin_memcpy(to + i * pitch, square + i, sizeof(Vector));
    });
  }

  [[gnu::noinline]] static void to_chunks(const void* lanes, auto chunks, int pitch) {
    for_squares([&](int row, int lane) {
      const char* from = static_cast<const char*>(lanes) + row * pitch + lane * kBytes;
      Vector square[kSide];
#pragma unroll
      for (int i = 0; i < kSide; ++i) square[i] = read<kWidth>(from + i * pitch);
      transpose(square);
#pragma unroll
      for (int i = 0; i < kSide; ++i) write_pieces<kWidth>(square[i], chunks, lane + i, row);
    });
  }

 private:
  using Word = __type_pack_element<__builtin_ctz(kBytes), uint8_t, uint16_t, uint32_t, uint64_t>;
  template <int kCount>
  using Words = Word __attribute__((ext_vector_type(kCount)));

  static constexpr int kSide = 16 / kBytes;
  static constexpr int kWidth = lesser(kLanes, lanes_in(1, kBytes));
  using Vector = Words<kWidth>;
  static_assert(kChunkRows % kSide == 0);

  // Follows as many chunks at once as fill a cache line of lanes.
  [[gnu::always_inline, gnu::flatten]] static void for_squares(auto visit) {
    constexpr int kStrip = lesser(kLanes, kLineBytes / kBytes);
    for (int first = 0; first < kLanes; first += kStrip) {
      for (int row = 0; row < kChunkRows; row += kSide) {
#pragma unroll
        for (int lane = 0; lane < kStrip; lane += kWidth) visit(row, first + lane);
      }
    }
  }

  template <int kFrom, int... kAt>
  static auto pick(auto low, auto high, Indices<int, kAt...> /*at*/) {
    return __builtin_shufflevector(low, high, (kFrom + kAt)...);
  }

  template <int kCount>
  static Words<kCount> read(const void* from) {
    Words<kCount> words;
    __builtin_memcpy(&words, from, sizeof words);
    return words;
  }

  static Word* start_of(const void* chunks, int chunk) {
    return static_cast<Word*>(const_cast<void*>(chunks)) + chunk * kChunkRows;
  }
  static Word* start_of(Scattered chunks, int chunk) { return start_of(chunks.starts[chunk], 0); }

  // These two take a piece from every `kSide`th chunk.
  template <int kCount>
  static Words<kCount> read_pieces(auto chunks, int chunk, int row) {
    if constexpr (kCount == kSide) {
      return read<kSide>(start_of(chunks, chunk) + row);
    } else {
      constexpr int kHalf = kCount / 2;
      return pick<0>(read_pieces<kHalf>(chunks, chunk, row),
                     read_pieces<kHalf>(chunks, chunk + kHalf, row), IndicesTo<kCount>{});
    }
  }

  template <int kCount>
  static void write_pieces(Words<kCount> words, auto chunks, int chunk, int row) {
    if constexpr (kCount == kSide) {
      __builtin_memcpy(start_of(chunks, chunk) + row, &words, sizeof words);
    } else {
      constexpr int kHalf = kCount / 2;
      write_pieces<kHalf>(pick<0>(words, words, IndicesTo<kHalf>{}), chunks, chunk, row);
      write_pieces<kHalf>(pick<kHalf>(words, words, IndicesTo<kHalf>{}), chunks, chunk + kHalf,
                          row);
    }
  }

  // Interleaves the first or the second halves of the two vectors' pieces.
  template <int kHalf, int... kAt>
  static Vector zip(Vector a, Vector b, Indices<int, kAt...> /*at*/) {
    return __builtin_shufflevector(
        a, b, (kAt % 2 * kWidth + kAt / kSide * kSide + (kHalf * kSide + kAt % kSide) / 2)...);
  }

  static void transpose(Vector (&square)[kSide]) {
#pragma unroll
    for (int round = 1; round < kSide; round *= 2) {
      Vector zipped[kSide];
#pragma unroll
      for (int i = 0; i < kSide / 2; ++i) {
        zipped[2 * i] = zip<0>(square[i], square[i + kSide / 2], IndicesTo<kWidth>{});
        zipped[2 * i + 1] = zip<1>(square[i], square[i + kSide / 2], IndicesTo<kWidth>{});
      }
      __builtin_memcpy(square, zipped, sizeof zipped);
    }
  }
};

}  // namespace scanjit::kernel
