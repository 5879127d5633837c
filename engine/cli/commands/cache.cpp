// `scanjit cache`: describes or empties the cache's level on disk.
#include <fmt/core.h>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"

namespace scanjit::cli {

void describe_cache() {
  const CacheInfo cache = Engine().cache_info();
  print(fmt::format("folder:  {}\nentries: {}\nsize:    {} bytes\nbudget:  {} bytes\n",
                    cache.folder.string(), cache.entries, cache.bytes, cache.max_bytes));
  if (!cache.problem.empty()) print(fmt::format("The cache keeps nothing: {}.\n", cache.problem));
}

void clear_cache() {
  const Engine engine;
  const CacheInfo cache = engine.cache_info();
  engine.clear_cache();
  print(fmt::format("Removed {} {}, {} bytes.\n", cache.entries,
                    cache.entries == 1 ? "entry" : "entries", cache.bytes));
}

}  // namespace scanjit::cli
