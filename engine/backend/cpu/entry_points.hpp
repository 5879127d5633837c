// The entries of a variant's modules on the CPU.
#pragma once

#include <array>
#include <mutex>

#include "engine/backend/backend.hpp"

namespace scanjit::engine {

struct EntryPoint {
  void (*address)(const kernel::Problem*, const std::int64_t*, const std::uint64_t*,
                  void*) = nullptr;
  std::size_t room_bytes = 0;  ///< For each thread.
};

/// It loads a code's first part at once, and the rest when they are first asked for. Safe to call
/// from many threads.
class EntryPoints {
 public:
  /// Both must outlive it.
  EntryPoints(const Generated& code, runtime::ModuleCache& cache);

  /// Of the first part.
  [[nodiscard]] runtime::Origin origin() const { return origin_; }
  /// Adds to `loading` if it has to load.
  const EntryPoint& find(Entry entry, Loading& loading);
  Loading complete();

 private:
  runtime::Origin load(const Part& part);

  const Generated& code_;
  runtime::ModuleCache& cache_;
  std::mutex mutex_;  // For the later parts.
  Modules<runtime::host::Module> modules_;
  std::array<EntryPoint, kEntryNames.size()> entry_points_{};
  runtime::Origin origin_;
};

}  // namespace scanjit::engine
