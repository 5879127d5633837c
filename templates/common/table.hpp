// Records that are taken apart into their members.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

inline constexpr int kLineBytes = 64;

/// Pointers to some members of a record. A null pointer to the record stands for it as one member.
template <auto... kMembers>
struct Fields {};

template <class Record, class T>
T type_of(T Record::*);
template <class Record>
Record type_of(Record*);

template <class Record, class T, class Whole>
[[gnu::always_inline]] inline auto& member(Whole& record, T Record::* pointer) {
  return record.*pointer;
}
template <class Record, class Whole>
[[gnu::always_inline]] inline auto& member(Whole& record, Record* /*null*/) {
  return record;
}

/// `kCount` values of one member.
template <auto kMember, int kCount>
struct Values {
  decltype(type_of(kMember)) of[kCount];
};

/// Records, as an array for each of some members. The others read as zero.
template <class Record, class Members, int kCount>
struct Table;

template <class Record, auto... kMembers, int kCount>
struct alignas(kLineBytes) Table<Record, Fields<kMembers...>, kCount>
    : Values<kMembers, kCount>... {
  [[nodiscard, gnu::always_inline]] Record get(int index) const {
    Record record{};
    ((member(record, kMembers) = Values<kMembers, kCount>::of[index]), ...);
    return record;
  }
  [[gnu::always_inline]] void set(int index, const Record& record) {
    ((Values<kMembers, kCount>::of[index] = member(record, kMembers)), ...);
  }
};

}  // namespace scanjit::kernel
