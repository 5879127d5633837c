// Reads JSON through nlohmann-json's events, since its own tree keeps neither places nor repeats.
#include <sstream>

#include <nlohmann/json.hpp>

#include "engine/config/document.hpp"

namespace scanjit::config {
namespace {

class Builder final : public nlohmann::json::json_sax_t {
 public:
  explicit Builder(const Document& document) : document_(document), stream_(document.text) {}

  Node build() {
    nlohmann::json::sax_parse(stream_, this);
    return std::move(open_.front().children.at(0));
  }

  bool null() override { return add({}); }
  bool binary(binary_t& /*value*/) override { return add({}); }
  bool boolean(bool value) override { return number(value); }
  bool number_integer(number_integer_t value) override { return number(value); }
  bool number_unsigned(number_unsigned_t value) override { return number(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return number(value);
  }
  bool string(string_t& value) override { return add({.kind = Node::Kind::Text, .text = value}); }

  bool start_object(std::size_t /*size*/) override { return open(Node::Kind::Table); }
  bool start_array(std::size_t /*size*/) override { return open(Node::Kind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    key_ = name;
    after_key_ = offset();
    for (const Node& sibling : open_.back().children) {
      if (sibling.key == name) document_.refuse(after_key_, "'" + name + "' is given twice");
    }
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::string_view why = error.what();
    why.remove_prefix(why.find(": ") + 1);  // Its own number and place; `npos` wraps to 0.
    document_.refuse(position - 1, "this is not JSON:" + std::string(why));
  }

 private:
  std::size_t offset() {
    return static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
  }

  Node placed(Node node) {
    node.key = key_;
    node.begin = after_key_;
    node.end = offset();
    return node;
  }

  bool add(Node node) {
    open_.back().children.push_back(placed(std::move(node)));
    return true;
  }

  bool number(Scalar value) { return add({.kind = Node::Kind::Number, .number = value}); }

  bool open(Node::Kind kind) {
    if (open_.size() > kDeepest) document_.refuse(offset(), "values are nested too deeply");
    open_.push_back(placed({.kind = kind}));
    return true;
  }

  bool close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(node));
    return true;
  }

  const Document& document_;
  std::istringstream stream_;
  std::vector<Node> open_ = {Node{}};  ///< The first holds the root.
  std::string key_;
  std::size_t after_key_ = 0;
};

}  // namespace

Node parse_json(const Document& document) { return Builder(document).build(); }

}  // namespace scanjit::config
