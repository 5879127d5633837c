// Finding a table's columns, and the columns that are arrays.
#include "engine/cli/io/table.hpp"

#include <cmath>
#include <limits>
#include <optional>

#include "engine/cli/failure.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

template <class To, class From>
std::optional<To> convert_exactly(From value) {
  const long double exact = value;  // It holds every value of every type.
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    const bool fits = exact >= Limits::min() && exact <= Limits::max();
    if (!fits) return std::nullopt;
  }
  const auto converted = static_cast<To>(exact);
  if (converted == exact || std::isnan(exact)) return converted;
  return std::nullopt;
}

template <class T>
class ArraySeries final : public Series {
 public:
  ArraySeries(std::string name, Array values, std::string origin)
      : Series(std::move(name)), values_(std::move(values)), origin_(std::move(origin)) {}

  [[nodiscard]] Array as(Type type) const override {
    if (type == values_.type()) return values_;
    Array result(type, values_.size());
    with_type(type, [&]<class To>(std::type_identity<To>) {
      for (std::size_t row = 0; row < values_.size(); ++row) {
        const std::optional<To> converted = convert_exactly<To>(at(row));
        if (!converted) refuse_row(row, type);
        static_cast<To*>(result.data())[row] = *converted;
      }
    });
    return result;
  }

  [[nodiscard]] const Array* array() const override { return &values_; }

  [[nodiscard]] std::string_view text(std::size_t row, NumberBuffer& buffer) const override {
    return format_number(at(row), buffer);
  }

  [[nodiscard]] bool equal(std::size_t row, std::size_t other) const override {
    return at(row) == at(other) || (std::isnan(at(row)) && std::isnan(at(other)));
  }

 private:
  [[nodiscard]] T at(std::size_t row) const { return static_cast<const T*>(values_.data())[row]; }

  [[noreturn]] void refuse_row(std::size_t row, Type wanted) const {
    refuse(
        "{0}: column {1} is {2} where {3} is needed, and row {4} holds {5}, which {3} cannot hold "
        "exactly",
        origin_, quote(name()), to_string(values_.type()), to_string(wanted), row,
        to_string(Scalar(at(row))));
  }

  Array values_;
  std::string origin_;
};

}  // namespace

std::shared_ptr<const Series> array_series(std::string name, Array values, std::string origin) {
  return with_type(values.type(),
                   [&]<class T>(std::type_identity<T>) -> std::shared_ptr<const Series> {
                     return std::make_shared<ArraySeries<T>>(std::move(name), std::move(values),
                                                             std::move(origin));
                   });
}

const Series* Table::find(std::string_view name) const {
  for (const auto& column : columns) {
    if (column->name() == name) return column.get();
  }
  return nullptr;
}

const Series& Table::at(std::string_view name) const {
  const Series* column = find(name);
  if (column == nullptr) refuse("{}", lacks(name));
  return *column;
}

std::string Table::lacks(std::string_view name) const {
  return fmt::format("{} has no column {}; it has {}", origin, quote(name), quote_all(names));
}

}  // namespace scanjit::cli
