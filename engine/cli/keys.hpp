// Numbering the rows of key columns, ordering rows, and picking rows out.
#pragma once

#include <string>
#include <unordered_map>

#include "engine/cli/io/table.hpp"

namespace scanjit::cli {

using Rows = std::vector<std::size_t>;

/// Gives keys dense ids, by first appearance. They may come from several tables.
class KeyIndex {
 public:
  std::size_t id_of(const Columns& keys, std::size_t row);
  [[nodiscard]] std::size_t size() const { return ids_.size(); }

 private:
  std::unordered_map<std::string, std::size_t> ids_;
  std::string joined_;
};

/// Numbers that sort as the column's numbers or ISO 8601 times do.
Array order_of(const Series& column);

/// These `rows` of `parts`, which are laid end to end. It is text unless they all have one type.
SharedSeries gather(const Columns& parts, const Rows& rows);

}  // namespace scanjit::cli
