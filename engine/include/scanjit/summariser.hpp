// Segments that cross partitions: predicts the state that enters each, so that all can run at once.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/request.hpp"
#include "scanjit/scan.hpp"

namespace scanjit {

/// What a partition's rows do to the state of its segments, as bytes that can go to another
/// process. Those of another operator or release are refused, as are damaged ones.
using Summary = std::vector<std::byte>;

/// A partition is a request whose `initial_state` is the `final_state` of the one before. In each
/// round, every partition is summarised, in parallel, and the summaries are applied in order.
/// After the last round every partition can run, in parallel.
///
/// Those states are only predictions, since a map can fail on the data. From the first partition
/// whose real final state does not agree with the predicted one, each has to run again from the
/// real final state of the one before.
///
/// Cheap to copy and safe to use from many threads. Every function returns when its work is done,
/// and throws `Error`.
class SCANJIT_API Summariser {
 public:
  explicit Summariser(const Scan& scan);

  /// One for each level, and one more if the operator has a delay. It is 0 if the partitions have
  /// to run in order: the operator has no monoid, or its options rule a scan out.
  [[nodiscard]] int rounds() const;

  /// Reads the partition's rows, and what earlier rounds put in its initial state. Writes nothing.
  /// Heads, runs and groups are refused, as their numbers mean nothing in another partition.
  [[nodiscard]] Summary summarise(const Request& partition, int round) const;

  /// Predicts the part of the partition's final state that belongs to the summary's round, and
  /// leaves the rest as it is. It uses only the states, the parameters, the stream and `cancelled`,
  /// so the rows may be elsewhere. The final state has to be whole: every variable, and `started`.
  void apply(std::span<const std::byte> summary, const Request& partition) const;

  /// Whether a partition ended in its predicted state, apart from rounding. `summary` is its last.
  /// The answer holds only if it ran from its predicted initial state, and has been waited for.
  [[nodiscard]] bool agrees(std::span<const std::byte> summary,
                            const std::vector<Output>& predicted,
                            const std::vector<Output>& actual) const;

  struct Programs;

 private:
  std::shared_ptr<const Programs> programs_;
};

}  // namespace scanjit
