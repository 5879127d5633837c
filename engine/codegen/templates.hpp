// The files of `templates/`, which the build embeds.
#pragma once

#include <span>
#include <string_view>
#include <utility>

namespace scanjit::engine {

/// Each one's path and text.
std::span<const std::pair<std::string_view, std::string_view>> templates();

}  // namespace scanjit::engine
