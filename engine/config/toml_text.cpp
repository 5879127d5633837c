// Follows just enough of TOML to tell strings and comments from the rest.
#include "engine/config/toml_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

namespace scanjit::config {
namespace {

class Copier {
 public:
  explicit Copier(const Document& document) : document_(document), rest_(document.text) {}

  std::string copy() && {
    if (rest_.starts_with("\uFEFF")) take(3);
    while (!rest_.empty()) {
      if (rest_.front() == '#') {
        take(rest_.find('\n'));
      } else if (rest_.front() == '"' || rest_.front() == '\'') {
        take_string(rest_.front());
      } else {
        if (!at_ascii()) refuse("outside strings and comments, every character must be ASCII");
        take(1);
      }
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] bool at_ascii() const { return rest_.empty() || (rest_.front() & 0x80) == 0; }

  void refuse(const std::string& why) const {
    document_.refuse(document_.text.size() - rest_.size(), "this is not TOML: " + why);
  }

  std::string_view take(std::size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(taken.size());
    text_ += taken;
    return taken;
  }

  void take_string(char quote) {
    const std::string_view delimiter = take(rest_.starts_with(std::string(3, quote)) ? 3 : 1);
    while (!rest_.empty() && !rest_.starts_with(delimiter)) {
      if (delimiter.size() == 1 && rest_.front() == '\n') return;
      if (take(1) == "\\" && quote == '"') take_escape();
    }
    // A long string may end in one or two quotes of its own.
    take(delimiter.size() == 1 ? 1 : std::min<std::size_t>(rest_.find_first_not_of(quote), 5));
  }

  void take_escape() {
    const std::string_view space = take(rest_.find_first_not_of(" \t\n\v\f\r"));
    if (at_ascii()) {
      if (space.empty()) take(1);
      return;
    }
    if (space.find('\n') == std::string_view::npos) refuse("there is no such escape");
    text_ += fmt::format("\\U{:08X}", decode());
  }

  std::uint32_t decode() {
    const int bytes = std::countl_one(static_cast<std::uint8_t>(rest_.front()));
    if (bytes < 2 || bytes > 4 || std::ssize(rest_) < bytes) refuse("this is not UTF-8");
    std::uint32_t code = rest_.front() & (0x7F >> bytes);
    for (const char byte : rest_.substr(1, bytes - 1)) {
      if ((byte & 0xC0) != 0x80) refuse("this is not UTF-8");
      code = code << 6 | (byte & 0x3F);
    }
    rest_.remove_prefix(bytes);
    return code;
  }

  const Document& document_;
  std::string_view rest_;
  std::string text_;
};

}  // namespace

std::string safe_to_parse(const Document& document) { return Copier(document).copy(); }

}  // namespace scanjit::config
