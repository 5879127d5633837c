// Gives rows the numbers of their groups on the CPU, by first appearance.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/segments/keys.hpp"
#include "engine/segments/numbering.hpp"
#include "runtime/host/workers.hpp"

namespace scanjit::engine {

/// For fewer than 2^32 rows.
class RowNumbering {
 public:
  /// So many rows give every thread work, and their ids stay in its cache.
  static constexpr std::int64_t kRowsPerThread = 1 << 17;

  RowNumbering(const Column& keys, runtime::host::Workers& workers, Cancellation* cancellation);

  /// The groups so far.
  [[nodiscard]] std::int64_t size() const { return numbers_.size(); }

  /// For the rows from `first`. Threads look up the keys that are known, and the caller's then adds
  /// the others in order.
  void number(std::int64_t first, std::span<std::uint32_t> ids);

 private:
  /// Says whether it found every key.
  template <bool kAdds, class Bits>
  bool look_up(std::int64_t first, std::span<std::uint32_t> ids);
  template <bool kAdds>
  bool look_up(std::int64_t first, std::span<std::uint32_t> ids);

  Keys keys_;
  runtime::host::Workers& workers_;
  Numbering numbers_;
  /// Most keys are small integers, such as the codes of categories, and need hashing only once.
  std::vector<std::uint32_t> small_;
};

}  // namespace scanjit::engine
