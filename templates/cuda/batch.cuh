// A thread reads or writes a few consecutive rows of each staged column with one instruction.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

template <class T, int kCount>
struct alignas(lesser<int>(sizeof(T) * kCount, 16)) Vector {
  T at[kCount];
};

/// Of `count` rows from `first`, the one with the lowest address.
template <class Op, class Index>
constexpr Index lowest_row(Index first, int count) {
  return Op::kMirrored ? first + count - 1 : first;
}

/// `at(column, row)` gives a staged row's address. Rows lie as they do in the caller's columns.
template <class Op, class Columns, class At, class Record, int kCount>
void read_batch(At at, int first, Record (&values)[kCount]) {
  Columns::each([&]<class C>(C column) {
    using Batch = Vector<typename C::Stored, kCount>;
    const auto batch = *reinterpret_cast<Batch*>(at(column, lowest_row<Op>(first, kCount)));
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      column.set(values[i], batch.at[Op::kMirrored ? kCount - 1 - i : i]);
  });
}

template <class Op, class Columns, class At, class Record, int kCount>
void write_batch(At at, int first, const Record (&values)[kCount]) {
  Columns::each([&]<class C>(C column) {
    Vector<typename C::Stored, kCount> batch;
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      batch.at[Op::kMirrored ? kCount - 1 - i : i] = column.get(values[i]);
    *reinterpret_cast<decltype(batch)*>(at(column, lowest_row<Op>(first, kCount))) = batch;
  });
}

}  // namespace scanjit::kernel
