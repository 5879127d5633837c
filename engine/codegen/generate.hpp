// From a bound plan to the text of its modules, and the facts that running them takes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/codegen/layout.hpp"
#include "engine/codegen/uniforms.hpp"
#include "runtime/unit.hpp"

namespace scanjit::engine {

/// The functions that a run is made of. Each returns at once if it finds nothing to do.
enum class Entry : std::uint8_t {
  Prepare,    ///< Resets what threads share, and checks the first and the last offset.
  Validate,   ///< Checks every offset, and looks for long segments.
  Scan,       ///< The pass over the tiles, with maps or from guesses.
  Repair,     ///< Runs again the tiles in which a seam failed, and those that this changes.
  Rank,       ///< Sums the counts of kept rows.
  Finish,     ///< Fills in empty segments. It stands in for a `Loop` too.
  Loop,       ///< Runs every segment as the plain loop.
  Summarise,  ///< Builds some levels of a window's tree of maps.
  Bridge,     ///< Finds where each of a GPU's tiles of windows starts, and the map from there.
  Slide,      ///< Runs every row's window.
  Backward,   ///< Writes the gradients.
};
inline constexpr std::array kEntryNames = {"prepare", "validate", "scan",    "repair",
                                           "rank",    "finish",   "loop",    "summarise",
                                           "bridge",  "slide",    "backward"};

constexpr const char* name_of(Entry entry) { return kEntryNames[static_cast<std::size_t>(entry)]; }

/// The text of one module, and the entries in it.
struct Part {
  runtime::Unit unit;
  std::vector<Entry> entries;
};

struct Generated {
  /// The main kernel's comes first. NVRTC compiles a GPU's side by side. A CPU has at most one
  /// more, which waits until a run calls into it.
  std::vector<Part> parts{};
  Variant variant{};
  int row_bytes = 0;         ///< Of a row that a GPU block has staged.
  int moved_bytes = 0;       ///< Of one that its plain loop has.
  int state_bytes = 0;       ///< At most; in a backward pass, of each row's trail.
  int array_bytes = 0;       ///< What a GPU thread of the plain loop keeps in memory.
  int descriptor_words = 0;  ///< Over all levels.
  int map_bytes = 0;         ///< Of a window's map, if it has one.
  bool checked = false;      ///< Whether seams can fail.
  bool recalls = false;      ///< Whether a row is read again after its outputs are written.
  bool keeps = false;
  bool guesses = false;
  std::vector<int> recalled{};  ///< What a backward pass needs of the snapshots.
  UniformWords uniforms;

  [[nodiscard]] bool has(Entry entry) const;
};

/// All but the parts, which a back end makes from the text of `struct Operator`.
struct GeneratedOperator {
  Generated code;
  std::string text;
};

/// Adds nodes to the operator's graph, which the result refers to.
GeneratedOperator generate_operator(const Bound& bound, const Variant& variant);

/// An entry, as the header that has its template and the rest of `SCANJIT_ENTRY`'s arguments.
struct Instance {
  Entry entry;
  std::string_view header;
  std::string arguments;
};

/// `source` with the templates that it may include.
runtime::Unit make_unit(std::string source, const Variant& variant);

Part make_part(std::span<const Instance> instances, std::string_view operator_text,
               const Variant& variant);

}  // namespace scanjit::engine
