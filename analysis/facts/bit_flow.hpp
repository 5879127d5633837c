// Which bits of a component's old state each bit of its new state depends on.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The variables' bits are numbered side by side, from the first variable's lowest.
struct BitFlow {
  std::vector<std::uint64_t> sources{};  ///< For each new bit, a mask of the old ones.
  /// Whether each new bit is the exclusive or of all its sources and of a coefficient.
  bool linear = true;

  /// The number of rows after which no bit of a state is left, if there is one.
  [[nodiscard]] std::optional<int> memory() const;
};

/// Nothing if the variables are not integers of up to 64 bits in all, or the step is very long.
std::optional<BitFlow> trace_bits(const Component& component);

}  // namespace scanjit::analysis
