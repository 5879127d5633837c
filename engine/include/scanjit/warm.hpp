// Fills the cache ahead of runs, on a machine that need not be able to make them.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/config.hpp"
#include "scanjit/scan.hpp"

namespace scanjit {

/// What code depends on, but an entry does not say.
struct TableOutline {
  /// The types that columns are stored in, which matter for 16-bit inputs and a window's `on`.
  std::vector<Field> columns{};
  std::vector<std::size_t> shape{};  ///< Of the arrays, if the entry has an `axis`.
};

/// Compiles all that a request like this one needs, with any number of rows and segments. It reads
/// no rows, so its columns may be anywhere. `architecture` is `cpu`, a portable target such as
/// `x86-64-v3`, or a GPU's such as `sm_90`.
SCANJIT_API Stats warm_cache(const Scan& scan, const Request& request,
                             std::string_view architecture);

/// The same for each request that `scanjit run` or a `Stream` makes of an entry, whose operator is
/// `scan`. Parameters need no values yet.
SCANJIT_API Stats warm_entry(const Scan& scan, const ConfigEntry& entry,
                             std::string_view architecture, const TableOutline& table = {});

}  // namespace scanjit
