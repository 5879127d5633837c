// Named columns of equal length, whichever format they came from.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/files/clock.hpp"
#include "engine/files/numbers.hpp"
#include "scanjit/array.hpp"
#include "scanjit/keys.hpp"

namespace scanjit::files {

using Names = std::vector<std::string>;
using Shape = std::vector<std::size_t>;
using Rows = std::vector<std::size_t>;

/// A column as one type, in host memory.
struct Values {
  Array array{};
  Rows nulls{};  ///< Where the type has no NaN to stand for them. They hold 0.

  /// Notes that `row` is null, and gives what it is to hold.
  template <class T>
  T null(std::size_t row) {
    if constexpr (std::is_integral_v<T>) nulls.push_back(row);
    return std::numeric_limits<T>::quiet_NaN();
  }
  /// As Arrow has it, in bytes.
  [[nodiscard]] Array validity() const;
};

class Series;
using SharedSeries = std::shared_ptr<const Series>;
using Columns = std::vector<SharedSeries>;

/// One column of a table: cells of text, or an array of numbers or of times. It belongs to one
/// thread.
class Series : public std::enable_shared_from_this<Series> {
 public:
  Series(std::string name, std::size_t size) : name_(std::move(name)), size_(size) {}
  virtual ~Series() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Refuses, with the place, a value that would be lost.
  [[nodiscard]] virtual Values read(Type type) const = 0;
  /// Also refuses a null where `type` has no NaN, and then gives the `advice`.
  [[nodiscard]] Array as(Type type, std::string_view advice = {}) const;
  /// The numbers in their own type; null for text.
  [[nodiscard]] virtual const Array* array() const { return nullptr; }
  /// What they count, if they are times or durations.
  [[nodiscard]] virtual const Clock* clock() const { return nullptr; }
  /// The column with a clock: itself, or what its text spells. Null if it holds something else.
  [[nodiscard]] virtual SharedSeries times() const { return nullptr; }
  /// Whether a cell is missing or NaN.
  [[nodiscard]] virtual bool is_null(std::size_t row) const = 0;
  /// A cell's text, which may be kept in `buffer`.
  [[nodiscard]] virtual std::string_view text(std::size_t row, NumberBuffer& buffer) const = 0;
  /// A cell's text as a key, which is the same for equal keys.
  [[nodiscard]] virtual std::string_view key(std::size_t row, NumberBuffer& buffer) const {
    return text(row, buffer);
  }
  [[nodiscard]] virtual KeyColumn as_key() const = 0;
  /// Where a cell is, to start a message.
  [[nodiscard]] virtual std::string place(std::size_t row) const = 0;

 private:
  std::string name_;
  std::size_t size_;
};

/// `values` are in host memory. Errors name `origin` as their source. `null_flags` has a Bool for
/// each row, or none.
SharedSeries array_series(std::string name, Array values, std::string origin = {},
                          Array null_flags = {});

/// A header's name without what people vary freely: case, and the spaces in and around it.
std::string fold_name(std::string_view name);

struct Table {
  std::string origin{};  ///< The file or folder.
  Names names{};         ///< Of every column there, whether or not it was read.
  Columns columns{};
  std::size_t rows = 0;
  Shape shape{};  ///< Of each column. Rows are in C order.
  /// The shapes of those that have another: they are broadcast to it, or are keys along an axis.
  std::map<std::string, Shape> own_shapes{};
  std::size_t header_line = 0;     ///< Of a CSV file, where names may match after `fold_name`.
  Names warnings{};                ///< On what reading it left out.
  std::optional<Tick> tick{};      ///< As in its `Dialect`.
  bool header_has_values = false;  ///< So it may be a row.

  void warn(std::size_t line, std::string_view message);
  /// Null if there is none. Refuses a name that two columns answer to.
  [[nodiscard]] SharedSeries find(std::string_view name) const;
  /// Refuses a name that is not there.
  [[nodiscard]] SharedSeries at(std::string_view name) const;
  /// A sentence that says that there is no column `name`, and what may have been meant.
  [[nodiscard]] std::string lacks(std::string_view name) const;
};

}  // namespace scanjit::files
