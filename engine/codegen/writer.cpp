// Indentation, identifiers and assignments.
#include "engine/codegen/writer.hpp"

#include <fmt/format.h>

#include <iterator>

namespace scanjit::engine {

std::string identifier(std::string_view prefix, std::size_t index, std::string_view name) {
  constexpr std::size_t kLongest = 32;
  std::string result = fmt::format("{}{}_", prefix, index);
  for (const char c : name.substr(0, kLongest)) {
    const bool safe = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (safe || result.back() != '_') result += safe ? c : '_';
  }
  return result;
}

Members members_of(std::string_view prefix, const std::vector<analysis::Field>& fields) {
  Members members;
  for (const auto& [name, type] : fields)
    members.push_back({identifier(prefix, members.size(), name), type});
  return members;
}

void Writer::line(std::string_view text) {
  fmt::format_to(std::back_inserter(text_), "{:{}}{}\n", "", text.empty() ? 0 : 2 * depth_, text);
}

void Writer::block(std::string_view header, const std::function<void()>& body,
                   std::string_view trailer) {
  line(fmt::format("{} {{", header));
  ++depth_;
  body();
  --depth_;
  line(fmt::format("}}{}", trailer));
}

void Writer::record(std::string_view name, const Members& members) {
  const auto body = [&] {
    for (const int size : {8, 4, 2, 1}) {
      for (const auto& [member, type] : members) {
        if (ir::size_of(type) == size) line(fmt::format("{} {};", ir::spelling(type), member));
      }
    }
  };
  block(fmt::format("struct {}", name), body, ";");
}

}  // namespace scanjit::engine
