// Arrow's data in and out, through its C data interface. No library of Arrow's is needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/arrow.h"
#include "scanjit/column.hpp"
#include "scanjit/keys.hpp"
#include "scanjit/request.hpp"

namespace scanjit {

namespace engine::arrow {
struct Export;
struct Import;
}  // namespace engine::arrow

struct ArrowOutput {
  std::string name{};
  Column column{};
  std::optional<Column> null_flags{};  ///< A Bool for each row, as `Request::null_flags` gets.
  /// For Int64 ticks, the type of time that they are, such as an input's `ArrowColumn::format`.
  std::string format{};
  /// What keeps `column` alive, so that it can be shared. With none it is copied.
  std::shared_ptr<const void> owner{};
};

/// A column or a table on its way to Arrow. It can be exported many times, and each export shares
/// its memory until the consumer releases that.
class SCANJIT_API ArrowResult {
 public:
  explicit ArrowResult(const ArrowOutput& output);
  /// A struct array of columns of one length.
  static ArrowResult table(const std::vector<ArrowResult>& columns);
  [[nodiscard]] ArrowResult renamed(std::string name) const;

  void export_to(ArrowSchema* schema, ArrowArray* array) const;
  void export_to(ArrowArrayStream* stream) const;

 private:
  friend class ArrowColumn;
  explicit ArrowResult(std::shared_ptr<const engine::arrow::Export> data);

  std::shared_ptr<const engine::arrow::Export> data_;
};

/// What a key column has to keep of its values.
enum class KeyUse : std::uint8_t {
  Values,  ///< The values themselves, so that other tables' keys can meet them.
  Groups,  ///< Which rows are equal. For text or a dictionary that is much faster.
  Order,   ///< How they sort. An ordered dictionary sorts in its own order.
};

/// One column of an `ArrowTable`, in any number of chunks. What it hands out lives as long as it or
/// its table does. Copies share their data, and may be used from many threads.
class SCANJIT_API ArrowColumn {
 public:
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::size_t size() const;
  /// Arrow's format string, such as `g` or `tsu:UTC`. Of a dictionary, that of its values.
  [[nodiscard]] const std::string& format() const;
  /// Of a date, a time or a duration, as `ticks_in` takes it: `D`, `s`, `ms`, `us` or `ns`. Empty
  /// for any other type.
  [[nodiscard]] std::string_view unit() const;

  /// Numbers, or the Int64 ticks of times, with their nulls. One chunk is read in place, unless it
  /// is of booleans, a dictionary or 32-bit times. The null type is Float64. Any other type is an
  /// `Error` with the code `column-type`. `label` is what errors call the column.
  [[nodiscard]] Input input(std::string name, std::string_view label = {}) const;
  /// Those types, and also text, bytes and decimals.
  [[nodiscard]] KeyColumn key(KeyUse use = KeyUse::Values, std::string_view label = {}) const;
  /// Of a column that can be a key.
  [[nodiscard]] std::size_t null_count() const;

  /// The keys at some rows, such as `Groups::first_rows`. A dictionary is decoded,
  /// and text has 64-bit offsets.
  [[nodiscard]] ArrowResult take(std::span<const std::int64_t> rows) const;

 private:
  friend class ArrowTable;
  explicit ArrowColumn(std::shared_ptr<engine::arrow::Import> data);

  std::shared_ptr<engine::arrow::Import> data_;
};

/// The columns of a struct array, whose own nulls are nulls in each. Any other array is a table of
/// one column. A column's type is checked only when it is used.
class SCANJIT_API ArrowTable {
 public:
  /// These take over their arguments, and leave them released, even if they throw. A stream is read
  /// to its end.
  ArrowTable(ArrowSchema* schema, ArrowArray* array);
  explicit ArrowTable(ArrowArrayStream* stream);

  [[nodiscard]] bool is_struct() const { return is_struct_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<ArrowColumn>& columns() const { return columns_; }
  /// Throws `Error` unless just one column has that name.
  const ArrowColumn& operator[](std::string_view name) const;

 private:
  struct Batches;
  void divide(const std::shared_ptr<const Batches>& batches);

  bool is_struct_ = false;
  std::size_t rows_ = 0;
  std::vector<ArrowColumn> columns_;
};

}  // namespace scanjit
