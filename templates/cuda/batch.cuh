// A thread reads or writes a few consecutive rows of each staged column with one instruction.
#pragma once

#include "templates/common/types.hpp"

namespace scanjit::kernel {

template <class T, int kCount>
struct alignas(lesser<int>(sizeof(T) * kCount, 16)) Vector {
  T at[kCount];
};

/// `first` gives the address of the batch's first row in a column.
template <class Columns, class First, class Record, int kCount>
void read_batch(First first, Record (&values)[kCount]) {
  Columns::each([&]<class C>(C column) {
    const auto batch = *reinterpret_cast<Vector<typename C::Stored, kCount>*>(first(column));
#pragma unroll
    for (int i = 0; i < kCount; ++i) column.set(values[i], batch.at[i]);
  });
}

template <class Columns, class First, class Record, int kCount>
void write_batch(First first, const Record (&values)[kCount]) {
  Columns::each([&]<class C>(C column) {
    Vector<typename C::Stored, kCount> batch;
#pragma unroll
    for (int i = 0; i < kCount; ++i) batch.at[i] = column.get(values[i]);
    *reinterpret_cast<decltype(batch)*>(first(column)) = batch;
  });
}

}  // namespace scanjit::kernel
