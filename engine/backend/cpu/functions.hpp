// The entries of a variant's modules on the CPU.
#pragma once

#include <array>
#include <mutex>

#include "engine/backend/backend.hpp"

namespace scanjit::engine {

struct Function {
  void (*address)(const kernel::Problem*, const std::int64_t*, const std::uint64_t*,
                  void*) = nullptr;
  std::size_t room_bytes = 0;  ///< For each thread.
};

/// It loads a code's first part at once, and the rest when they are first asked for. Safe to call
/// from many threads.
class Functions {
 public:
  /// Both must outlive it.
  Functions(const Generated& code, runtime::ModuleCache& cache);

  /// Of the first part.
  [[nodiscard]] runtime::Origin origin() const { return origin_; }
  /// Adds to `loading` if it has to load.
  const Function& find(Entry entry, Loading& loading);
  Loading complete();

 private:
  runtime::Origin load(const Part& part);

  const Generated& code_;
  runtime::ModuleCache& cache_;
  std::mutex mutex_;  // For the later parts.
  Modules<runtime::host::Module> modules_;
  std::array<Function, kEntryNames.size()> functions_{};
  runtime::Origin origin_;
};

}  // namespace scanjit::engine
