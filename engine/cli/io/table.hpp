// Named columns of equal length, whichever format they came from.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/cli/io/numbers.hpp"
#include "scanjit/array.hpp"

namespace scanjit::cli {

/// One column of a table: cells of text, or an array of numbers.
class Series {
 public:
  explicit Series(std::string name) : name_(std::move(name)) {}
  virtual ~Series() = default;

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The values as `type`, in host memory. Refuses, with the place, a value that would be lost.
  [[nodiscard]] virtual Array as(Type type) const = 0;
  /// The numbers in their own type; null for text.
  [[nodiscard]] virtual const Array* array() const { return nullptr; }
  /// A cell's text, which may be kept in `buffer`.
  [[nodiscard]] virtual std::string_view text(std::size_t row, NumberBuffer& buffer) const = 0;
  /// Whether two rows are the same key. Text compares as text, and NaN equals NaN.
  [[nodiscard]] virtual bool equal(std::size_t row, std::size_t other) const = 0;

 private:
  std::string name_;
};

using Columns = std::vector<std::shared_ptr<const Series>>;

/// `values` are in host memory. Errors name `origin` as their source.
std::shared_ptr<const Series> array_series(std::string name, Array values, std::string origin = {});

struct Table {
  std::string origin{};              ///< The file or folder.
  std::vector<std::string> names{};  ///< Of every column there, whether or not it was read.
  Columns columns{};
  std::size_t rows = 0;

  [[nodiscard]] const Series* find(std::string_view name) const;
  /// Refuses a name that is not there.
  [[nodiscard]] const Series& at(std::string_view name) const;
  /// Says that there is no column `name`, and which there are.
  [[nodiscard]] std::string lacks(std::string_view name) const;
};

}  // namespace scanjit::cli
