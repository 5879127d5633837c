// The public `Engine`.
#include "scanjit/engine.hpp"

#include "engine/api/program.hpp"
#include "engine/core/convert.hpp"

namespace scanjit {

std::string_view to_string(Nulls nulls) {
  return nulls == Nulls::Skip ? "skip" : nulls == Nulls::Hold ? "hold" : "nan";
}

std::optional<Nulls> nulls_named(std::string_view name) {
  for (const Nulls nulls : {Nulls::Nan, Nulls::Skip, Nulls::Hold}) {
    if (name == to_string(nulls)) return nulls;
  }
  return std::nullopt;
}

Engine::Engine(const EngineOptions& options) {
  engine::guarded([&] {
    if (options.threads < 0)
      engine::refuse("threads", "the number of threads cannot be {}", options.threads);
    runtime::CacheSettings settings = runtime::CacheSettings::from_environment();
    settings.folder = options.cache_folder.value_or(settings.folder);
    settings.max_bytes = options.cache_max_bytes.value_or(settings.max_bytes);
    resources_ = std::make_shared<Resources>(settings, options.threads);
  });
}

Scan Engine::compile(std::string_view source, const Options& options) const {
  return engine::guarded([&] {
    auto program = std::make_shared<Scan::Program>(resources_, source, options);
    program->check_strategy();
    return Scan(std::move(program));
  });
}

Analysis Engine::analyze(std::string_view source, const Options& options) const {
  return engine::guarded(
      [&] { return Analysis(Scan::Program(resources_, source, options).analysis()); });
}

CacheCounters Engine::cache_counters() const {
  const auto count = [&](runtime::Origin origin) { return resources_->cache.count(origin); };
  return {.memory_hits = count(runtime::Origin::Memory),
          .disk_hits = count(runtime::Origin::Disk),
          .misses = count(runtime::Origin::Compiler)};
}

CacheInfo Engine::cache_info() const {
  return engine::guarded([&] {
    const auto [folder, max_bytes, entries, bytes, problem] = resources_->cache.disk().survey();
    return CacheInfo{folder, max_bytes, entries, bytes, problem};
  });
}

void Engine::clear_cache() const {
  engine::guarded([&] { resources_->cache.disk().clear(); });
}

}  // namespace scanjit
