// An operator's columns in the caller's memory.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// One input or output. Memory holds it as `StoredAs`, and a `Row` or an `Output` as `Member`.
/// A tile keeps it in the bytes from `Offset` of each staged row.
template <auto Member, class StoredAs, int Index, int Offset>
struct Column {
  using Stored = StoredAs;
  static constexpr int kIndex = Index;
  static constexpr int kOffset = Offset;

  template <class Record>
  static Stored get(const Record& record) {
    return Stored(record.*Member);
  }
  template <class Record>
  static void set(Record& record, Stored value) {
    record.*Member = value;
  }
};

template <class Op>
struct Columns {
  View views[Op::Inputs::kSize + Op::Outputs::kSize];

  template <class C>
  [[nodiscard]] typename C::Stored* address(C /*column*/, int64_t row) const {
    const View& view = views[C::kIndex];
    return static_cast<typename C::Stored*>(view.data) + row * view.stride;
  }

  template <class C>
  [[nodiscard]] bool wanted(C /*column*/) const {
    return views[C::kIndex].data != nullptr;
  }

  [[nodiscard]] typename Op::Row load(int64_t row) const {
    typename Op::Row values{};
    Op::Inputs::each([&](auto column) { column.set(values, *address(column, row)); });
    return values;
  }

  void store(int64_t row, const typename Op::Output& values) const {
    Op::Outputs::each([&](auto column) {
      if (wanted(column)) *address(column, row) = column.get(values);
    });
  }
};

/// The three arguments of every kernel.
template <class Op>
struct Run {
  const Problem& problem;
  const Columns<Op>& columns;
  const typename Op::Uniforms& uniforms;
};

}  // namespace scanjit::kernel
