// Columns of text, which become numbers when they are asked for as a type.
#pragma once

#include "engine/files/dialect.hpp"
#include "engine/files/progress.hpp"
#include "engine/files/table.hpp"

namespace scanjit::files {

using Cells = std::vector<std::string_view>;

/// What the columns of one file share.
struct Document {
  std::string name{};
  std::string text{};
  std::vector<std::size_t> lines{};  ///< The line on which each row starts, if it has lines.
  bool semicolons = false;           ///< As the delimiter, which goes with decimal commas.
  bool decimal_commas = false;       ///< Whether a file with semicolons has one anywhere.
  Watcher watcher{};
  Dialect dialect{};

  [[nodiscard]] std::string place(std::string_view column, std::size_t row) const;
};

/// `cells` are views of the document's text.
SharedSeries text_series(std::string name, Cells cells, std::shared_ptr<const Document> document);
SharedSeries text_series(std::string name, const Names& cells, std::string origin = {},
                         const Dialect& dialect = {});

}  // namespace scanjit::files
