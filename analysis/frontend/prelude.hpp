// The C++ that an operator sees in place of any header. Its text is in `prelude/`.
#pragma once

#include <string>
#include <string_view>

namespace scanjit::analysis::frontend {

/// The parts of the prelude that `source` could use.
std::string prelude_for(std::string_view source);

/// Whether the prelude has a macro or a type alias of this name.
bool is_macro_or_type(std::string_view name);

}  // namespace scanjit::analysis::frontend
