// The device has the last word, so its report comes before the choice's own reason.
#include "engine/dispatch/stats.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace scanjit::engine {
namespace {

using kernel::Handover;

std::string phrase(const Reason& reason) {
  switch (reason.kind) {
    case Reason::Kind::Asked: return "its strategy was asked for";
    case Reason::Kind::Only: return "no other strategy is expected to be quicker at any size";
    case Reason::Kind::SafeWhenLong: return "a segment may be too long for the loop";
    case Reason::Kind::Cheapest: break;
  }
  if (reason.ratio < 1.05)
    return fmt::format("estimated to be as fast as '{}'", reason.rival->name);
  return fmt::format("estimated to be {:.{}f} times as fast as '{}'", reason.ratio,
                     reason.ratio < 10 ? 1 : 0, reason.rival->name);
}

std::string phrase(const Choice& choice, Handover handover) {
  const std::int64_t limit = choice.terms.loop_limit;
  switch (handover) {
    case Handover::ShortSegments:
      return fmt::format("{}, with no segment of over {} rows", phrase(choice.reason), limit);
    case Handover::NotForgotten: return "the operator did not forget its past soon enough to guess";
    case Handover::TooManyRows: return "the ranges overlap, and hold more rows than the inputs";
    case Handover::None: break;
  }
  if (limit > 0) return fmt::format("a segment of over {} rows is too long for the loop", limit);
  return phrase(choice.reason);
}

}  // namespace

void add_compiling(const Stats& pass, Stats& stats) {
  stats.cache = std::min(stats.cache, pass.cache);
  stats.compile_ms += pass.compile_ms;
}

void describe(const Choice& choice, Handover handover, Stats& stats) {
  if (choice.candidate->strategy == Strategy::Serial) handover = Handover::None;
  stats.strategy = handover == Handover::None ? choice.candidate->strategy : Strategy::Serial;
  stats.kernel = handover == Handover::None            ? choice.candidate->name
                 : handover == Handover::ShortSegments ? choice.loop->name
                                                       : "loop";
  stats.reason = phrase(choice, handover);
}

}  // namespace scanjit::engine
