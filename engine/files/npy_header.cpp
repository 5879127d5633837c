// Parses the little of Python's syntax that a .npy header uses.
#include "engine/files/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "engine/files/failure.hpp"

namespace scanjit::files {
namespace {

class Parser {
 public:
  Parser(std::string_view text, std::string_view file) : rest_(text), file_(file) {}

  NpyHeader header() {
    NpyHeader header;
    std::set<std::string_view> keys;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      require(keys.insert(key).second && accept(":"));
      if (key == "descr") {
        if (accept("[")) refuse("{} holds records; save each field as a file of its own", file_);
        header.descr = string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        require(header.fortran_order || accept("False"));
      } else {
        require(key == "shape");
        sequence("(", ")", [&] { header.shape.push_back(count()); });
      }
    });
    skip_space();
    require(keys.size() == 3 && rest_.empty());
    return header;
  }

 private:
  void require(bool holds) const {
    if (!holds) refuse("{} has a damaged .npy header", file_);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  /// Items between brackets, with commas between them and perhaps after the last.
  template <class Item>
  void sequence(std::string_view open, std::string_view close, Item item) {
    require(accept(open));
    while (!accept(close)) {
      item();
      require(accept(",") || rest_.starts_with(close));
    }
  }

  std::string_view string() {
    const bool single = accept("'");
    require(single || accept("\""));
    const std::size_t length = rest_.find(single ? '\'' : '"');
    require(length != std::string_view::npos);
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  std::size_t count() {
    std::size_t value = 0;
    const char* const first = rest_.data();
    const auto [end, error] = std::from_chars(first, first + rest_.size(), value);
    require(error == std::errc{});
    rest_.remove_prefix(static_cast<std::size_t>(end - first));
    return value;
  }

  std::string_view rest_;
  std::string_view file_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text, std::string_view file) {
  return Parser(text, file).header();
}

}  // namespace scanjit::files
