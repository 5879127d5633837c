// The part of the kernels' namespace `op` that an exported header calls.
#pragma once

#include <string>
#include <string_view>

namespace scanjit::engine {

/// What an exported header puts before a function, to have it on the host and on a GPU.
inline constexpr std::string_view kAnywhere = "SCANJIT_HOST_DEVICE";

/// The definitions that `code` needs, in their namespace, or nothing if it needs none.
std::string operations_for(const std::string& code);

}  // namespace scanjit::engine
