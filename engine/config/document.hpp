// A config file as a tree of values that know their places, whichever syntax it was written in.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scanjit/error.hpp"
#include "scanjit/types.hpp"

namespace scanjit::config {

/// A config needs four levels. Deeper ones are refused before anything recurses over them.
inline constexpr std::size_t kDeepest = 8;

struct Node {
  enum class Kind : std::uint8_t { Other, Number, Text, List, Table };

  Kind kind = Kind::Other;
  std::string key{};               ///< In the table that holds it.
  std::optional<Scalar> number{};  ///< True and false are numbers too.
  std::string text{};
  std::vector<Node> children{};  ///< In the order of the file.
  std::size_t begin = 0;         ///< The value is written somewhere between these two bytes.
  std::size_t end = 0;
};

struct Document {
  std::string file;
  std::string text;

  /// An error with no message yet, on the line of the byte at `offset`.
  [[nodiscard]] Diagnostic place(std::size_t offset) const;
  [[noreturn]] void refuse(std::size_t offset, std::string message) const;
};

Node parse_toml(const Document& document);
Node parse_json(const Document& document);

/// Ends a sentence on a name that is not `known`: with the one that was meant, or else with all.
std::string alternatives(std::string_view name, std::span<const std::string> known);

}  // namespace scanjit::config
