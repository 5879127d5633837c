// The cache's level on disk: a folder of checksummed files that processes share without locks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace scanjit::runtime::cache {

struct Survey {
  std::filesystem::path folder{};
  std::uint64_t max_bytes = 0;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;  ///< Drafts included.
  std::string problem{};    ///< Why nothing can be stored, or empty.
};

class DiskLevel {
 public:
  DiskLevel(const std::filesystem::path& folder, std::uint64_t max_bytes);

  /// `key` is a digest. These two report no errors: whatever goes wrong is a miss, or an entry that
  /// is not kept.
  [[nodiscard]] std::optional<std::string> load(const std::string& key) const;
  void store(const std::string& key, std::string_view code) const;

  [[nodiscard]] Survey survey() const;
  /// Deletes the entries and their drafts. Throws `std::system_error` if one remains.
  void clear() const;

 private:
  [[nodiscard]] std::string problem() const;
  void evict() const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
};

}  // namespace scanjit::runtime::cache
