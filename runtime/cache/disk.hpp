// The cache's level on disk: a folder of checksummed files that processes share without locks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace scanjit::runtime::cache {

/// Reports no errors: whatever goes wrong is a miss, or an entry that is not kept.
class DiskLevel {
 public:
  DiskLevel(std::filesystem::path folder, std::uint64_t max_bytes);

  /// `key` is a digest.
  [[nodiscard]] std::optional<std::string> load(const std::string& key) const;
  void store(const std::string& key, std::string_view code) const;

 private:
  void evict() const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
};

}  // namespace scanjit::runtime::cache
