// Reads TOML. This is the only file that sees toml++.

// toml++ asserts things that a malformed file makes false, just before it reports that file. With
// NDEBUG it has the optimiser assume them instead. Neither will do.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "engine/config/document.hpp"
#include "engine/config/toml_text.hpp"
#include "runtime/deep_stack.hpp"

namespace scanjit::config {
namespace {

class Converter {
 public:
  explicit Converter(const Document& document) : document_(document) {
    for (std::size_t i = 0; i < document.text.size(); ++i) {
      if (document.text[i] == '\n') lines_.push_back(i + 1);
    }
  }

  [[nodiscard]] std::size_t start_of_line(std::size_t line) const {
    return line > lines_.size() ? document_.text.size() : lines_[std::max(line, 1UL) - 1];
  }

  [[nodiscard]] Node convert(const toml::node& value, std::size_t depth) const {
    // Columns count characters, so this is at or before the value's first byte.
    const toml::source_region& region = value.source();
    const std::size_t begin =
        start_of_line(region.begin.line) + std::max(region.begin.column, 1U) - 1;
    const std::size_t end = start_of_line(region.end.line + 1);
    Node node{.begin = std::min(begin, end), .end = end};
    if (depth > kDeepest) document_.refuse(node.begin, "values are nested too deeply");
    value.visit([&]<class T>(const T& item) {
      if constexpr (toml::is_table<T>) {
        node.kind = Node::Kind::Table;
        for (const auto& [key, child] : item) {
          node.children.push_back(convert(child, depth + 1));
          node.children.back().key = key.str();
        }
        std::ranges::sort(node.children, {}, &Node::begin);
      } else if constexpr (toml::is_array<T>) {
        node.kind = Node::Kind::List;
        for (const toml::node& child : item) node.children.push_back(convert(child, depth + 1));
      } else if constexpr (toml::is_string<T>) {
        node.kind = Node::Kind::Text;
        node.text = item.get();
      } else if constexpr (toml::is_number<T> || toml::is_boolean<T>) {
        node.kind = Node::Kind::Number;
        node.number = item.get();
      }
    });
    return node;
  }

 private:
  const Document& document_;
  std::vector<std::size_t> lines_ = {0};
};

}  // namespace

Node parse_toml(const Document& document) {
  const Converter converter(document);
  // toml++ recurses once for each part of a dotted key, and a key is on one line.
  constexpr std::size_t kMostDots = 4096;
  std::size_t dots = 0;
  for (std::size_t i = 0; i < document.text.size(); ++i) {
    dots = document.text[i] == '\n' ? 0 : dots + (document.text[i] == '.' ? 1 : 0);
    if (dots > kMostDots) document.refuse(i, "this line is too long; break it into several");
  }
  const std::string text = safe_to_parse(document);
  Node root;
  runtime::on_deep_stack([&] {
    try {
      root = converter.convert(toml::parse(text), 0);
    } catch (const toml::parse_error& error) {
      document.refuse(converter.start_of_line(error.source().begin.line),
                      "this is not TOML: " + std::string(error.description()));
    }
    return std::string();
  });
  return root;
}

}  // namespace scanjit::config
