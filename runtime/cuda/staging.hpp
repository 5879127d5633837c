// Pinned copies of host bytes. A copy from pageable memory may wait for its stream, and one from
// the caller's own pinned memory would read it too late.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace scanjit::runtime::cuda {

/// Blocks are kept for reuse, because freeing one waits for the device. They belong to one context,
/// which is current in both calls.
class Staging {
 public:
  /// The copy must not outlive this object.
  std::shared_ptr<const void> snapshot(const void* from, std::size_t bytes);
  /// Frees what a burst of large copies has left idle. For a caller that is waiting anyway.
  void trim();

 private:
  void* take(std::size_t size);

  std::mutex mutex_;
  std::multimap<std::size_t, void*> idle_;
  std::size_t idle_bytes_ = 0;
};

}  // namespace scanjit::runtime::cuda
