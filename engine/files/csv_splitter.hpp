// Splits CSV text into records, whose cells stay views of that text.
#pragma once

#include "engine/files/failure.hpp"
#include "engine/files/text.hpp"

namespace scanjit::files {

/// Quoted cells are unquoted in place. Errors call the text `name`.
class Splitter {
 public:
  Splitter(std::string_view name, std::string& text, char delimiter)
      : name_(name), at_(text.data()), end_(at_ + text.size()), delimiter_(delimiter) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark)) at_ += kByteOrderMark.size();
    while (end_ != at_ && is_line_end(end_[-1])) --end_;
  }

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end_ - at_); }
  [[nodiscard]] std::size_t line() const { return line_; }

  /// They need not be CSV.
  void skip_lines(std::size_t count) {
    while (!done() && line_ <= count) take();
  }

  /// There must be one left.
  void read_record(Cells& cells) {
    cells.clear();
    do {
      cells.push_back(cell());
    } while (!done() && take() == delimiter_);
    if (at_[-1] == '\r' && next_is('\n')) take();
  }

 private:
  static bool is_line_end(char c) { return c == '\n' || c == '\r'; }
  [[nodiscard]] bool next_is(char c) const { return !done() && *at_ == c; }
  [[nodiscard]] bool at_cell_end() const {
    return done() || *at_ == delimiter_ || is_line_end(*at_);
  }

  char take() {
    const char c = *at_++;
    if (c == '\n' || (c == '\r' && !next_is('\n'))) ++line_;
    return c;
  }

  void skip_spaces() {
    while (next_is(' ')) ++at_;
  }

  std::string_view cell() {
    const char* const first = at_;
    skip_spaces();
    if (next_is('"')) return quoted_cell();
    while (!at_cell_end()) ++at_;
    return {first, at_};
  }

  std::string_view quoted_cell() {
    const std::size_t opened_on = line_;
    char* const first = ++at_;
    char* last = first;
    while (true) {
      if (done()) refuse("{}:{}: a quote opens here and never closes", name_, opened_on);
      const char c = take();
      if (c == '"') {
        if (!next_is('"')) break;
        take();
      }
      *last++ = c;
    }
    skip_spaces();
    if (!at_cell_end()) {
      refuse("{}:{}: text follows a closing quote; a quote inside a cell is written twice", name_,
             line_);
    }
    return {first, last};
  }

  std::string_view name_;
  char* at_;
  char* end_;
  char delimiter_;
  std::size_t line_ = 1;
};

}  // namespace scanjit::files
