// The state variables of every key, as a column for each with a row for each slot.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/segments/key_map.hpp"
#include "scanjit/array.hpp"
#include "scanjit/engine.hpp"

namespace scanjit::stream {

using Slots = std::span<const engine::KeySlot>;

/// Copies rows between columns on any device, as an identity operator over ranges of one row. It
/// is one run for all the columns, so one that cannot start has changed none of them.
class RowCopier {
 public:
  RowCopier(const Scan& sibling, const std::vector<Field>& fields);

  [[nodiscard]] const Scan& scan() const { return identity_; }

  /// Row `rows[i]` of `from` to row `i` of `to`, or the other way round.
  void gather(std::span<const Array> from, Slots rows, std::span<const Array> to,
              CUstream_st* stream) const;
  void scatter(std::span<const Array> from, Slots rows, std::span<const Array> to,
               CUstream_st* stream) const;

 private:
  void copy(std::span<const Array> from, Slots read, std::span<const Array> to, Slots written,
            CUstream_st* stream) const;

  Scan identity_;
};

/// A run sees only the touched keys' states, in dense copies. Until `commit`, none has changed.
class States {
 public:
  /// With slot 0, which has not started.
  explicit States(std::vector<Field> fields);
  /// From columns in host memory.
  States(std::vector<Field> fields, std::vector<Array> columns);

  /// Makes room for so many `slots` on `device`, and copies those `touched` into `before`.
  /// `sibling` lends its engine.
  void gather(const Scan& sibling, Device device, std::size_t slots, Slots touched,
              CUstream_st* stream);
  [[nodiscard]] MutableColumn before(std::size_t field) const { return first_rows(before_[field]); }
  [[nodiscard]] MutableColumn after(std::size_t field) const { return first_rows(after_[field]); }
  void commit(Slots touched, CUstream_st* stream);

  /// In host memory.
  [[nodiscard]] std::vector<Array> rows(Slots wanted) const;

 private:
  [[nodiscard]] MutableColumn first_rows(const Array& array) const {
    return {array.type(), array.data(), touched_};
  }
  [[nodiscard]] std::vector<Array> allocate(std::size_t rows, Device device) const;

  std::vector<Field> fields_;
  std::vector<Array> columns_;
  std::vector<Array> before_;
  std::vector<Array> after_;
  std::size_t touched_ = 0;
  std::optional<RowCopier> copier_;  ///< Once the columns have been on a GPU.
};

}  // namespace scanjit::stream
