// What a bound plan's passes compute and move on each row. Cost models put prices on this.
#pragma once

#include <vector>

#include "analysis/facts/work.hpp"
#include "analysis/transforms/bind.hpp"

namespace scanjit::engine {

struct Profile {
  struct Pass {
    analysis::Work work{};
    bool vectorises = false;  ///< On a CPU.
  };
  struct ScannedLevel {
    Pass extend{};             ///< For each row, with the steps of the state that it reads.
    analysis::Work compose{};  ///< These two for each chunk.
    analysis::Work decode{};
    int map_bytes = 0;
  };

  /// Without `scans`, only as far as the plain loop needs.
  Profile(const analysis::Bound& bound, bool scans);

  Pass row{};                     ///< The step, and what is emitted.
  Pass step{};                    ///< The step alone.
  analysis::Work row_in_place{};  ///< With its arrays in memory.
  analysis::Work derive{};        ///< The derived columns, which those leave out.
  std::vector<ScannedLevel> levels{};
  bool guesses = false;
  bool keeps = false;
  int history = 0;
  int state_bytes = 0;
  int columns = 0;    ///< Those with a value for each row,
  int row_bytes = 0;  ///< and the size of those values.
};

/// The cycles, on a typical processor, that the slowest stage's new state has to wait for its old
/// one.
double longest_chain(const analysis::Plan& plan);

/// The chance that no segment starts among so many rows, if lengths are spread evenly about a mean.
double chance_of_no_head(double rows, double mean_length);

}  // namespace scanjit::engine
