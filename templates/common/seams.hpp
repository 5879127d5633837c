// What both devices do at seams: accept a guess, and find the first failure of each segment.
#pragma once

#include "templates/common/arguments.hpp"

namespace scanjit::kernel {

/// What a chunk that ran from `entering` to `reached` hands on in a guessed level: the `guess`, in
/// the stages where that is near enough. Their magnitudes need only the state that entered.
template <class Op, class Level>
typename Level::Part accept_guess(const typename Op::State& entering,
                                  const typename Op::State& reached,
                                  const typename Level::Part& guess,
                                  const typename Op::Uniforms& uniforms) {
  if constexpr (!Op::kRelaxed) return Level::get(reached);
  auto predicted = reached;
  Level::set(predicted, guess);
  const auto magnitudes = Op::track({}, entering, {}, uniforms);
  return Level::blend(Level::failures(reached, predicted, magnitudes, uniforms),
                      Level::get(reached), guess);
}

/// Whether the last of these chunks to fail or to have a head is one that fails.
inline bool ends_in_failure(const Seams& seams) { return seams.failed > seams.heads; }

/// The failed seams here that are the first of their segments. `failing` says that the segment
/// which enters these chunks has had one.
inline uint32_t first_failures(const Seams& seams, bool failing) {
  // A carry runs from each head through the chunks that pass, and stops at the next that does not.
  const uint32_t quiet = ~(seams.failed | seams.heads);
  return (quiet + (seams.heads << 1 | (failing ? 0U : 1U))) & seams.failed;
}

}  // namespace scanjit::kernel
