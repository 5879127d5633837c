// Running one function on neighbouring chunks at once, a chunk to each lane of the vector unit.
// The operator's functions stay scalar and have no branch, and LLVM vectorises the loop over lanes.
// Where it cannot, the lanes still give the processor independent work.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/common/table.hpp"

namespace scanjit::kernel {

#if defined(__AVX512BW__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

/// The chunks of a tile. A word has a bit for each.
inline constexpr int kChunks = 32;

template <class Record, class Members, int kCount = kChunks>
struct Table;

/// The lanes in some vectors of values of one size. With no vectors, there is one.
constexpr int lanes_in(int vectors, int bytes) {
  return greater(1, lesser(kChunks, vectors * kVectorBytes / bytes));
}

/// Asking for one vector of `kLanes` leaves no loop behind, so that arrays become registers.
template <int kLanes, class Visit>
[[gnu::always_inline, gnu::flatten]] inline void for_lanes(Visit visit) {
  if constexpr (kLanes == 1) {
    visit(0);
  } else {
#pragma clang loop vectorize_width(kLanes) interleave_count(1)
    for (int lane = 0; lane < kLanes; ++lane) visit(lane);
  }
}

template <auto kMember, int kCount>
auto* values_of(Values<kMember, kCount>& values) {
  return values.of;
}

template <auto kMember, class Stored, Per kEach, int... kPlaces>
auto* values_of(auto& table, Column<kMember, Stored, kEach, kPlaces...> /*column*/) {
  return values_of<kMember>(table);
}

template <auto kMember, int kLanes>
struct Registers {
  Values<kMember, kLanes>&& values;
};

/// The part of a table that a loop over lanes works on. It is made as `{{{}}...}` of temporaries,
/// since LLVM cannot tell that arrays of unlike types in one object lie apart.
template <class Record, int kLanes, auto... kMembers>
struct Lanes : Registers<kMembers, kLanes>... {
  [[nodiscard, gnu::always_inline]] Record get(int lane) const {
    Record record{};
    ((member(record, kMembers) = of<kMembers>()[lane]), ...);
    return record;
  }
  [[gnu::always_inline]] void set(int lane, const Record& record) const {
    ((of<kMembers>()[lane] = member(record, kMembers)), ...);
  }

  [[gnu::always_inline]] void load(auto& table, int first) const {
    (__builtin_memcpy(of<kMembers>(), values_of<kMembers>(table) + first, sizeof of<kMembers>()),
     ...);
  }
  [[gnu::always_inline]] void store(auto& table, int first) const {
    (__builtin_memcpy(values_of<kMembers>(table) + first, of<kMembers>(), sizeof of<kMembers>()),
     ...);
  }

 private:
  template <auto kMember>
  [[nodiscard, gnu::always_inline]] auto& of() const {
    return Registers<kMember, kLanes>::values.of;
  }
};

}  // namespace scanjit::kernel
