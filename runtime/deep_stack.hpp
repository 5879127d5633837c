// Room for a compiler's recursion, whatever the stack of the thread that asks for it.
#pragma once

#include <functional>
#include <string>

namespace scanjit::runtime {

/// Calls `compile` on a thread with a large stack, and returns or throws what it does.
std::string on_deep_stack(std::function<std::string()> compile);

}  // namespace scanjit::runtime
