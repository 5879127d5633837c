// A stage in words and in readable C++, in the user's own names.
#pragma once

#include <string>

#include "analysis/plan/plan.hpp"

namespace scanjit::analysis {

struct StageDescription {
  std::string family{};   ///< A monoid's family, or `delay`, `unread` or `none`.
  std::string summary{};  ///< One line: the algebra, the delay's length or the reason.
  /// Definitions of `struct Map` and the three functions. Empty for a stage without a monoid.
  std::string map{};
  std::string encode{};
  std::string compose{};
  std::string decode{};
};

StageDescription describe(const Plan& plan, const Stage& stage);

}  // namespace scanjit::analysis
