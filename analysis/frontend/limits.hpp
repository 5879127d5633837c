// How large an operator may be. `docs/operators.md` lists the limits that users meet.
#pragma once

#include <chrono>
#include <cstddef>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

constexpr std::size_t kMaxSourceBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxTokens = 1'000'000;
constexpr std::size_t kMaxNesting = 256;
constexpr std::size_t kMaxStatementOperators = 8192;
constexpr std::size_t kMaxColumns = 128;
constexpr std::size_t kMaxObjectScalars = std::size_t{1} << 17;
constexpr std::size_t kMaxInstantiations = 10'000;
constexpr std::size_t kMaxTemplateArguments = 1000;

// These bound the time and memory spent on an operator before it is known to be too large.
constexpr std::size_t kMaxPreprocessorWork = 3 * kMaxTokens;
constexpr std::size_t kMaxScratchNodes = 6 * kMaxOperations;
constexpr std::size_t kMaxWork = 100 * kMaxOperations;
// A store with a computed index is a few nodes for each element, until planning puts them together.
constexpr std::size_t kNodesForElement = 32;
constexpr std::size_t kMaxExecutionDepth = 10'000;
constexpr std::size_t kStackBytes = std::size_t{128} << 20;
constexpr std::chrono::milliseconds kMaxParseTime{1200};

}  // namespace scanjit::analysis::frontend
