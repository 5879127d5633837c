// Finds a batch's key that a saved state has in another spelling, as `True` for `true`.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "engine/files/table.hpp"

namespace scanjit::files {

/// Keys are text, so such a key starts afresh. That is seldom meant, but `1.1` and `1.10` may be
/// two versions, so it is no error.
class Spellings {
 public:
  explicit Spellings(const KeyColumns& saved);

  /// A sentence on the first such key, if there is one. `keys` are in host memory.
  [[nodiscard]] std::optional<std::string> doubt(const KeyColumns& keys) const;

 private:
  /// The cells of saved keys, by what they mean. There are none if several keys mean the same.
  std::unordered_map<std::string, Names> saved_;
};

}  // namespace scanjit::files
