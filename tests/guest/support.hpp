// One small job, of which there are as many different operators as numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scanjit/scanjit.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {

/// With no disk cache, so that it really compiles.
inline Engine cold_engine() { return Engine({.threads = 3, .cache_max_bytes = 0}); }

inline std::string hash_source(unsigned factor) {
  return "unsigned step(unsigned s, unsigned x) { return s * " + std::to_string(factor) +
         "u + x; }";
}

/// As a scan, since the plain loop of one segment would leave the engine's threads idle.
inline Scan compile_hash(const Engine& engine, unsigned factor) {
  return engine.compile(hash_source(factor), {.strategy = Strategy::Scan});
}

/// Over enough rows to need the engine's threads.
inline bool matches_the_loop(const Scan& scan, unsigned factor) {
  std::vector<unsigned> x(300'000);
  for (std::size_t row = 0; row < x.size(); ++row) x[row] = row * 2654435761U;
  std::vector<unsigned> out(x.size());
  const Stats stats = scan.run({.inputs = {{"x", x}}, .outputs = {{"out", out}}}).stats();
  unsigned state = 0;
  for (unsigned& value : x) value = state = state * factor + value;
  return out == x && stats.strategy == Strategy::Scan && stats.repaired == 0;
}

inline bool compiles_and_matches(const Engine& engine, unsigned factor) {
  return matches_the_loop(compile_hash(engine, factor), factor);
}

}  // namespace scanjit::test
