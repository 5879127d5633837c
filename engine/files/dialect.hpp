// What a table's file cannot say of itself, so that its reader has to be told.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/files/clock.hpp"
#include "engine/files/times.hpp"

namespace scanjit::files {

struct Dialect {
  std::optional<std::string> encoding{};  ///< With none, the bytes are taken as they are.
  std::optional<std::size_t> skip{};   ///< Lines above the table. With none, its header is sought.
  std::size_t skip_footer = 0;         ///< Lines below it that are not blank.
  std::vector<std::string> columns{};  ///< The names, where there is no header.
  std::vector<std::string> missing{};  ///< More words for an empty cell.
  std::optional<char> decimal{};       ///< `.` or `,`.
  std::optional<DateOrder> dates{};
  std::optional<Tick> tick{};  ///< In which an operator counts times.
};

}  // namespace scanjit::files
