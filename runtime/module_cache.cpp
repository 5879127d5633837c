// Looks for a module in memory, then on disk, and only then compiles it.
#include "runtime/module_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cache/digest.hpp"
#include "runtime/cache/memory.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/failure.hpp"
#include "runtime/host/clang.hpp"

namespace scanjit::runtime {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path folder_from_environment() {
  using std::filesystem::path;
  if (const path chosen = variable("SCANJIT_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const path caches = variable("XDG_CACHE_HOME"); caches.is_absolute())
    return caches / "scanjit";
  if (const path home = variable("HOME"); home.is_absolute()) return home / ".cache/scanjit";
  return {};
}

std::string target_from_environment() {
  const std::string_view target = variable("SCANJIT_CPU_TARGET");
  if (target.empty() || target == host::kThisCpu) return std::string(target);
  const bool is_known = std::ranges::count(host::portable_targets(), target) > 0;
  if (is_known && host::can_run(target)) return std::string(target);
  throw Failure(
      Failure::Cause::Unavailable,
      fmt::format("SCANJIT_CPU_TARGET is '{}', {}", target,
                  is_known ? "which this CPU cannot run" : "not a target such as x86-64-v3"));
}

std::string key_of(const Unit& unit, std::string_view recipe) {
  std::vector<std::string_view> parts{recipe, unit.source};
  for (const Header& header : unit.headers) parts.insert(parts.end(), {header.name, header.text});
  return cache::digest(parts);
}

std::optional<std::string> no_substitute() { return std::nullopt; }

}  // namespace

CacheSettings CacheSettings::from_environment() {
  CacheSettings settings{.folder = folder_from_environment(),
                         .cpu_target = target_from_environment()};
  if (const std::string text{variable("SCANJIT_CACHE_MAX_BYTES")}; !text.empty()) {
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, settings.max_bytes);
    if (error != std::errc{} || end != last) {
      throw Failure(Failure::Cause::Unavailable,
                    fmt::format("SCANJIT_CACHE_MAX_BYTES is '{}', not a number of bytes", text));
    }
  }
  return settings;
}

struct ModuleCache::Levels {
  explicit Levels(const CacheSettings& settings)
      : cpu_target(settings.cpu_target),
        disk(settings.folder, settings.max_bytes),
        cuda(settings.max_modules),
        host(settings.max_modules) {}

  /// `substitute` may give other code that serves, if the disk has none under `key`.
  template <class Module>
  Fetched<Module> fetch(cache::MemoryLevel<Module>& memory, const std::string& key,
                        const auto& compile, const auto& substitute) {
    Origin origin = Origin::Memory;
    auto module = memory.find_or_make(key, [&] {
      std::optional<std::string> stored = disk.load(key);
      if (!stored) stored = substitute();
      origin = stored ? Origin::Disk : Origin::Compiler;
      if (stored) return std::make_shared<const Module>(*stored);

      const std::string code = compile();
      auto compiled = std::make_shared<const Module>(code);
      disk.store(key, code);
      return compiled;
    });
    ++counts[static_cast<std::size_t>(origin)];
    return {std::move(module), origin};
  }

  std::array<std::atomic<std::uint64_t>, 3> counts{};  ///< By origin.
  std::string cpu_target;
  cache::DiskLevel disk;
  cache::MemoryLevel<cuda::Module> cuda;
  cache::MemoryLevel<host::Module> host;
};

ModuleCache::ModuleCache(const CacheSettings& settings)
    : levels_(std::make_unique<Levels>(settings)) {}

ModuleCache::~ModuleCache() = default;

Fetched<cuda::Module> ModuleCache::for_cuda(const Unit& unit, int architecture) {
  const std::string recipe = cuda::cubin_recipe(architecture);
  const auto prebuilt = [&]() -> std::optional<std::string> {
    const auto found = std::ranges::find(unit.cubins, recipe, &Prebuilt::recipe);
    return found != unit.cubins.end() ? std::optional(std::string(found->code)) : std::nullopt;
  };
  return levels_->fetch(
      levels_->cuda, key_of(unit, recipe),
      [&] { return cuda::compile_to_cubin(unit, architecture); }, prebuilt);
}

Fetched<host::Module> ModuleCache::for_host(const Unit& unit) {
  if (!levels_->cpu_target.empty()) return for_host(unit, levels_->cpu_target);
  const auto portable = [&]() -> std::optional<std::string> {
    for (const std::string_view target : host::portable_targets()) {
      if (!host::can_run(target)) continue;
      if (auto code = levels_->disk.load(key_of(unit, host::object_recipe(target)))) return code;
    }
    return std::nullopt;
  };
  return levels_->fetch(
      levels_->host, key_of(unit, host::object_recipe()),
      [&] { return host::compile_to_object(unit); }, portable);
}

Fetched<host::Module> ModuleCache::for_host(const Unit& unit, std::string_view target) {
  if (target == host::kThisCpu && !levels_->cpu_target.empty()) target = levels_->cpu_target;
  return levels_->fetch(
      levels_->host, key_of(unit, host::object_recipe(target)),
      [&] { return host::compile_to_object(unit, target); }, no_substitute);
}

std::uint64_t ModuleCache::count(Origin origin) const {
  return levels_->counts[static_cast<std::size_t>(origin)];
}

const cache::DiskLevel& ModuleCache::disk() const { return levels_->disk; }

}  // namespace scanjit::runtime
