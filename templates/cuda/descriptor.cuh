// Where a tile or a group tells later ones what it does to a level's state.
#pragma once

#include "templates/common/arguments.hpp"
#include "templates/cuda/warp.cuh"

namespace scanjit::kernel {

/// A summary without the fields of its map that are the same for every tile, or every group.
template <class Level>
struct Posting {
  typename Level::Varying map;
  typename Level::Part state;
  bool known;
};

/// Each 64-bit word holds 32 bits of payload beside a tag, so that a posting of any size is
/// published with no fence and read in one round trip. It is whole when all the tags agree.
/// Thirty-two descriptors interleave their pairs of words, so that a warp's reads of them coalesce.
template <class Level>
class Descriptor {
  using Varying = typename Level::Varying;
  using Part = typename Level::Part;
  enum Tag : uint32_t { kEmpty = 0, kMap = 1, kState = 2 };  // No two share a bit.
  static constexpr int kStateWords = 2 * divide_up<int>(sizeof(Part), 8);
  static constexpr int kWords = greater(kStateWords, 2 * divide_up<int>(sizeof(Varying), 8));
  static_assert(kWords <= Level::kDescriptorWords);

 public:
  /// The words as read. Only looking at them waits for the read.
  template <int kCount>
  struct Reading {
    uint64_t words[kCount];

    /// These two say whether the reading is whole. If not, what they give is of no use.
    bool into(Posting<Level>& posting) const {
      posting = {payload<Varying>(), payload<Part>(), tag() == kState};
      return tag() != kEmpty;
    }
    bool into(Part& state) const {
      state = payload<Part>();
      return tag() == kState;
    }

    [[nodiscard]] uint32_t tag() const {
      uint32_t tag = kMap | kState;
#pragma unroll
      for (const uint64_t word : words) tag &= uint32_t(word >> 32);
      return tag;
    }

    template <class T>
    [[nodiscard]] T payload() const {
      Words<kCount> halves;
#pragma unroll
      for (int i = 0; i < kCount; ++i) halves.at[i] = uint32_t(words[i]);
      return op::bit_cast<T>(halves);
    }
  };

  /// The descriptors of the tiles come first, and then those of the groups.
  Descriptor(const Problem& problem, uint32_t index)
      : words_(problem.descriptors + Level::kFirstWord * descriptors_per_level(problem.tiles) +
               uint64_t{index / kLanes} * kLanes * Level::kDescriptorWords + index % kLanes * 2) {}

  static Descriptor of_group(const Problem& problem, uint32_t group) {
    return {problem, uint32_t(problem.tiles) + group};
  }

  /// A warp calls this early. In a long run, the descriptors of a tile and its group have left the
  /// cache since they were emptied.
  static void prefetch_for(const Problem& problem, uint32_t tile) {
    const int pair = lane_index() / 2;
    const Descriptor descriptor =
        lane_index() % 2 == 0 ? Descriptor(problem, tile) : of_group(problem, tile / kGroupTiles);
    if (2 * pair < kWords) prefetch(descriptor.words_ + 2 * pair * kLanes);
  }

  void publish(const Posting<Level>& posting) const {
    const auto state = op::bit_cast<Words<kWords>>(posting.state);
    const auto map = op::bit_cast<Words<kWords>>(posting.map);
    const auto word = [&](int i) {
      return posting.known ? uint64_t{kState} << 32 | state.at[i]
                           : uint64_t{kMap} << 32 | map.at[i];
    };
#pragma unroll
    for (int i = 0; i < kWords; i += 2) store_pair(words_ + i * kLanes, word(i), word(i + 1));
  }

  void clear() const {
    for (int i = 0; i < kWords; i += 2) store_pair(words_ + i * kLanes, kEmpty, kEmpty);
  }

  template <int kCount = kWords>
  [[nodiscard]] Reading<kCount> read() const {
    Reading<kCount> reading;
#pragma unroll
    for (int i = 0; i < kCount; i += 2)
      load_pair(words_ + i * kLanes, reading.words[i], reading.words[i + 1]);
    return reading;
  }

  [[nodiscard]] auto read_state() const { return read<kStateWords>(); }

 private:
  uint64_t* words_;
};

}  // namespace scanjit::kernel
