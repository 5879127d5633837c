// The places and the wording of a config's errors.
#include "engine/config/document.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

namespace scanjit::config {

Diagnostic Document::place(std::size_t offset) const {
  const auto breaks = std::ranges::count(std::string_view(text).substr(0, offset), '\n');
  return {.code = "config", .file = file, .line = static_cast<int>(breaks) + 1};
}

void Document::refuse(std::size_t offset, std::string message) const {
  Diagnostic error = place(offset);
  error.message = std::move(message);
  throw Error(Error::Kind::Argument, {error});
}

std::string alternatives(std::string_view name, std::span<const std::string> known) {
  if (known.empty()) return "it has none";
  const auto distance = [&](const std::string& other) {
    return llvm::StringRef(name).edit_distance_insensitive(other);
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= (name.size() + 1) / 3) return fmt::format("did you mean '{}'?", nearest);
  return fmt::format("it has '{}'", fmt::join(known, "', '"));
}

}  // namespace scanjit::config
