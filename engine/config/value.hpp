// One value of a config entry, read as the kind that its key takes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/config/document.hpp"

namespace scanjit::config {

/// Each function refuses a value of another kind, naming the file, the line, the entry and the key.
struct Value {
  const Document& document;
  const std::string& entry;
  const Node& node;

  [[nodiscard]] bool is(std::string_view word) const;
  [[nodiscard]] const std::string& text() const;
  /// A list of strings, or just one.
  [[nodiscard]] std::vector<std::string> texts() const;
  /// Against the config's folder.
  [[nodiscard]] std::filesystem::path path() const;
  [[nodiscard]] bool flag() const;
  /// JSON has no other way to write them, so `inf`, `-inf` and `nan` may be strings.
  [[nodiscard]] Scalar number(std::string_view expected = "a number") const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::vector<Value> members() const;

  [[noreturn]] void expect(std::string_view expected) const;
  [[noreturn]] void refuse(std::string_view message) const;
};

}  // namespace scanjit::config
