// A run that is put together before its arrays exist, as a framework's compiler needs it. Its
// columns point into numbered buffers, whose addresses come with each call.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "scanjit/scanjit.hpp"

namespace scanjit::python {

struct StagedRun {
  Scan scan;
  Request request;
  std::optional<Gradients> gradients{};  ///< If it is a backward pass.

  /// Nothing waits for a GPU. So this also throws for what one has found in an earlier such run.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Result run(std::span<const std::uintptr_t> buffers, void* stream) const;
};

}  // namespace scanjit::python
