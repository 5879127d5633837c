// Checks the kinds of a config's values.
#include "engine/config/value.hpp"

#include <cmath>

#include <fmt/core.h>

namespace scanjit::config {
namespace {

std::string describe(const Node& node) {
  if (node.number) return to_string(*node.number);
  if (node.kind == Node::Kind::Text) return fmt::format("the string \"{}\"", node.text);
  if (node.kind == Node::Kind::List) return node.children.empty() ? "an empty list" : "a list";
  return node.kind == Node::Kind::Table ? "a table" : "null or a date";
}

}  // namespace

bool Value::is(std::string_view word) const {
  return node.kind == Node::Kind::Text && node.text == word;
}

const std::string& Value::text() const {
  if (node.kind != Node::Kind::Text) expect("a string");
  return node.text;
}

std::vector<std::string> Value::texts() const {
  if (node.kind == Node::Kind::Text) return {node.text};
  std::vector<std::string> texts;
  for (const Node& item : node.children) {
    if (item.kind == Node::Kind::Text) texts.push_back(item.text);
  }
  if (node.kind != Node::Kind::List || texts.empty() || texts.size() != node.children.size()) {
    expect("one or more strings");
  }
  return texts;
}

std::filesystem::path Value::path() const {
  if (text().empty()) expect("a path");
  return std::filesystem::path(document.file).parent_path() / text();
}

bool Value::flag() const {
  if (!node.number || node.number->type() != Type::Bool) expect("true or false");
  return node.number->as<bool>() == true;
}

Scalar Value::number(std::string_view expected) const {
  if (is("inf") || is("-inf")) return is("inf") ? HUGE_VAL : -HUGE_VAL;
  if (is("nan")) return std::nan("");
  if (!node.number) expect(expected);
  return *node.number;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  const bool numeric = node.number && node.number->type() != Type::Bool;
  const auto value = numeric ? node.number->as<std::int64_t>() : std::nullopt;
  if (value && *value >= least && *value <= most) return *value;
  expect(fmt::format("an integer from {} to {}", least, most));
}

std::vector<Value> Value::members() const {
  if (node.kind != Node::Kind::Table) expect("a table of names and values");
  std::vector<Value> members;
  for (const Node& member : node.children) members.push_back({document, entry, member});
  return members;
}

void Value::expect(std::string_view expected) const {
  refuse(fmt::format("'{}' takes {}, not {}", node.key, expected, describe(node)));
}

void Value::refuse(std::string_view message) const {
  document.refuse(node.begin, fmt::format("entry '{}': {}", entry, message));
}

}  // namespace scanjit::config
