// Numbers as spreadsheets show them: `1,200.25`, `($4.50)`, `1 200,25 €`, `0.25%`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace scanjit::files {

/// A cell taken apart. Its members are views of it.
struct Figure {
  bool negative = false;
  std::string_view digits{};  ///< With their marks, and any exponent.
  std::string_view unit{};    ///< A currency or `%`, if there is one.

  [[nodiscard]] bool is_percent() const { return unit == "%"; }
  [[nodiscard]] bool has_currency() const { return !unit.empty() && !is_percent(); }

  /// The number as a program would write it, if `decimal` is the decimal mark. None if the other
  /// marks then do not separate thousands.
  [[nodiscard]] std::optional<std::string> plain(char decimal) const;
};

std::optional<Figure> split_figure(std::string_view cell);

/// Whether `cell` is a number once its comma is read as a decimal point.
bool has_decimal_comma(std::string_view cell);

}  // namespace scanjit::files
