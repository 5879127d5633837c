// Device memory for callers that do not use CUDA themselves.
#pragma once

#include <cstddef>
#include <memory>

namespace scanjit::runtime::cuda {

std::shared_ptr<void> allocate(int device, std::size_t bytes);

/// Between any two memories, of which one is on `device`. Ordered after the default stream's
/// work, and complete when it returns.
void copy(int device, void* to, const void* from, std::size_t bytes);

}  // namespace scanjit::runtime::cuda
