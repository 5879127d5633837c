// Shows on a terminal what a long run is doing.
#pragma once

#include "engine/files/progress.hpp"

namespace scanjit::cli {

/// A `Watcher` that keeps a line on standard error, once the command has run for half a second.
/// Nothing else may be printed meanwhile.
std::shared_ptr<void> on_terminal(const std::string& activity, const std::atomic<std::size_t>& done,
                                  std::size_t total);

}  // namespace scanjit::cli
