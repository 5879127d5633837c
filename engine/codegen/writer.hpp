// Writes the structs and functions of generated code.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ir/operator.hpp"
#include "analysis/ir/print.hpp"

namespace scanjit::engine {

using Members = std::vector<analysis::Field>;

/// `prefix`, `index`, and whatever of `name` is safe in an identifier: `s0_level`. A user's name
/// reaches generated code in no other way.
std::string identifier(std::string_view prefix, std::size_t index, std::string_view name);

/// `fields` with each name made an identifier.
Members members_of(std::string_view prefix, const std::vector<analysis::Field>& fields);

class Writer {
 public:
  void line(std::string_view text);
  /// Writes `header {`, calls `body` one step further in, and closes with `}` and `trailer`.
  void block(std::string_view header, const std::function<void()>& body,
             std::string_view trailer = "");

  /// The members go in order of falling size, which leaves no holes.
  void record(std::string_view name, const Members& members);

  [[nodiscard]] std::string text() && { return std::move(text_); }

 private:
  std::string text_;
  int depth_ = 0;
};

}  // namespace scanjit::engine
