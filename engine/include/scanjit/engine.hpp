// Turns operators into scans.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scanjit/analysis.hpp"
#include "scanjit/api.hpp"
#include "scanjit/scan.hpp"

namespace scanjit {

/// As `Options::start`: the first row's input is the first state, as in `std::inclusive_scan`.
struct FirstRow {};

/// In lower case: `skip`.
SCANJIT_API std::string_view to_string(Nulls nulls);
SCANJIT_API std::optional<Nulls> nulls_named(std::string_view name);

struct Options {
  std::string file = "<operator>";  ///< What diagnostics call the source.
  /// How segments start, in place of the source's own `init` and `first`.
  std::variant<std::monostate, FirstRow, Scalar> start{};
  Strategy strategy = Strategy::Auto;  ///< One that is impossible for the operator is an error.
  bool exact = false;                  ///< Allows only plans that give the loop's own bits.

  /// For a bare expression, the types of its names, `acc` included; names that it does not use are
  /// ignored. Without an entry a column is Float64, `acc` has the expression's type, and a
  /// parameter has the type that keeps a Float32 expression Float32. Float16 and BFloat16 mean
  /// Float32.
  std::vector<Field> types{};
  /// Which of a bare expression's names are parameters. The others, but for `acc`, are columns.
  std::vector<std::string> parameters{};

  /// Lets an operator with no monoid differ from the loop by rounding, as a scan does. It cannot be
  /// given with `exact`.
  bool relaxed = false;

  Nulls nulls = Nulls::Nan;
  /// With `FirstRow`: the one input that is the first state, where `step` has others too.
  std::string start_column{};
};

struct EngineOptions {
  int threads = 0;  ///< For the CPU. 0 means every core.
  /// These two default to SCANJIT_CACHE_DIR and SCANJIT_CACHE_MAX_BYTES.
  std::optional<std::filesystem::path> cache_folder{};
  std::optional<std::uint64_t> cache_max_bytes{};  ///< 0 turns the disk cache off.
};

/// An engine's requests for a module so far. A `Scan` asks once for each module that it needs.
struct CacheCounters {
  std::uint64_t memory_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t misses = 0;
};

/// The cache's level on disk, which other engines and processes may share.
struct CacheInfo {
  std::filesystem::path folder{};
  std::uint64_t max_bytes = 0;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  std::string problem{};  ///< Why new modules are not kept there. Empty if they are.
};

/// Holds the module cache and the CPU's threads. Copies share them. Safe to use from many threads.
class SCANJIT_API Engine {
 public:
  Engine() : Engine(EngineOptions{}) {}
  SCANJIT_ABI explicit Engine(const EngineOptions& options);

  /// Parses the operator and derives its monoid. Machine code is made when a run first needs it,
  /// or by `Scan::prepare`. Throws `Error` if the operator is refused.
  [[nodiscard]] Scan compile(std::string_view source, const Options& options = {}) const;
  [[nodiscard]] Analysis analyze(std::string_view source, const Options& options = {}) const;

  [[nodiscard]] CacheCounters cache_counters() const;
  [[nodiscard]] CacheInfo cache_info() const;
  /// Deletes the cache's own files and no others. Modules in memory stay.
  void clear_cache() const;

  struct Resources;

 private:
  std::shared_ptr<Resources> resources_;
};

}  // namespace scanjit
