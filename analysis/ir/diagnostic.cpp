// From a range of bytes to a line, a column and an excerpt.
#include "analysis/ir/diagnostic.hpp"

#include <algorithm>
#include <string_view>

namespace scanjit::analysis {
namespace {

// A generator may write a whole operator on one line, so an excerpt is a window on it.
constexpr std::size_t kContext = 100;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string excerpt_of(std::string_view line, std::size_t column, std::size_t length) {
  std::size_t begin = column - std::min(column, kContext);
  std::size_t end = std::min(line.size(), column + kContext);
  while (begin < column && continues_character(line[begin])) ++begin;
  while (end > column && end < line.size() && continues_character(line[end])) --end;

  std::string text;
  std::string caret;
  for (std::size_t i = begin; i < end; ++i) {
    const char byte = line[i];
    text += byte != '\t' && static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
    if (continues_character(byte) || i >= column + length) continue;
    caret += i > column ? '~' : i == column ? '^' : byte == '\t' ? '\t' : ' ';
  }
  if (caret.find('^') == std::string::npos) caret += '^';
  return text + '\n' + caret;
}

}  // namespace

Location Source::locate(ir::Span span) const {
  if (span.offset == 0 && span.length == 0) return {.file = file};
  const std::string_view all = text;
  const std::size_t offset = std::min<std::size_t>(span.offset, all.size());
  const std::size_t line_begin = all.substr(0, offset).rfind('\n') + 1;  // `npos` wraps to 0.
  std::string_view line = all.substr(line_begin, all.find('\n', offset) - line_begin);
  if (line.ends_with('\r')) line.remove_suffix(1);

  const auto later = std::ranges::upper_bound(marks, offset, {}, &LineMark::offset);
  const LineMark mark = later == marks.begin() ? LineMark{.file = file} : *std::prev(later);
  const auto lines = std::ranges::count(all.substr(mark.offset, offset - mark.offset), '\n');
  const std::size_t column = offset - line_begin;
  return {.file = mark.file,
          .line = static_cast<int>(mark.line + lines),
          .column = static_cast<int>(column) + 1,
          .excerpt = excerpt_of(line, std::min(column, line.size()), span.length)};
}

}  // namespace scanjit::analysis
