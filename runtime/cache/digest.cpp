// Hashes a list of texts, each behind its length.
#include "runtime/cache/digest.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace scanjit::runtime::cache {

std::string digest(const std::vector<std::string_view>& parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) {
    hash.update(std::to_string(part.size()) + ':');
    hash.update(llvm::StringRef(part));
  }
  return llvm::toHex(hash.final<kDigestLength / 2>(), /*LowerCase=*/true);
}

}  // namespace scanjit::runtime::cache
