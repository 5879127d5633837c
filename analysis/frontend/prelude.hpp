// The C++ that an operator sees in place of any header. Its text is in `prelude/`.
#pragma once

#include <string>
#include <string_view>

namespace scanjit::analysis::frontend {

/// The parts of the prelude that `source` could use.
std::string prelude_for(std::string_view source);

}  // namespace scanjit::analysis::frontend
