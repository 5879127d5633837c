// Keeps from toml++ the letters that it cannot test for whitespace.
#pragma once

#include <string>

#include "engine/config/document.hpp"

namespace scanjit::config {

/// toml++ 3.3 and 3.4 have undefined behaviour if a letter such as U+00E9 stands where whitespace
/// may. Outside strings and comments that is never TOML, and is refused. After a line-ending
/// backslash it is, and becomes an escape.
std::string safe_to_parse(const Document& document);

}  // namespace scanjit::config
