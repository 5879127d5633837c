// From source text to a module, compiling only what neither memory nor disk already holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/cache/disk.hpp"
#include "runtime/cuda/module.hpp"
#include "runtime/host/module.hpp"
#include "runtime/unit.hpp"

namespace scanjit::runtime {

struct CacheSettings {
  std::filesystem::path folder{};
  std::uint64_t max_bytes = 1U << 30;  ///< On disk. 0 turns that level off.
  std::size_t max_modules = 256;       ///< In memory, for each kind of module.
  std::string cpu_target{};            ///< If given, the only one whose code is run.

  /// From SCANJIT_CACHE_DIR, XDG_CACHE_HOME, HOME, SCANJIT_CACHE_MAX_BYTES and SCANJIT_CPU_TARGET.
  static CacheSettings from_environment();
};

enum class Origin : std::uint8_t { Compiler, Disk, Memory };

template <class Module>
struct Fetched {
  std::shared_ptr<const Module> module;
  Origin origin;
};

/// Safe to call from many threads. Concurrent requests for one module compile it once.
class ModuleCache {
 public:
  explicit ModuleCache(const CacheSettings& settings);
  ~ModuleCache();

  /// `architecture` is 90 for sm_90. Needs NVRTC but no GPU.
  Fetched<cuda::Module> for_cuda(const Unit& unit, int architecture);
  /// Unless the settings pin a target, it takes the best portable entry that this CPU can run
  /// rather than compile. Targets differ only in which of two NaNs an operation passes on.
  Fetched<host::Module> for_host(const Unit& unit);
  /// For just that target, as host/clang.hpp names it. This CPU may be unable to run the module.
  Fetched<host::Module> for_host(const Unit& unit, std::string_view target);

  /// How many requests have been served from there.
  [[nodiscard]] std::uint64_t count(Origin origin) const;
  [[nodiscard]] const cache::DiskLevel& disk() const;

 private:
  struct Levels;
  std::unique_ptr<Levels> levels_;
};

}  // namespace scanjit::runtime
