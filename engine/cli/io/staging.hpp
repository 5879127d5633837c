// Writes beside a destination and then renames, so that a failure leaves it as it was.
#pragma once

#include <filesystem>
#include <vector>

namespace scanjit::cli {

/// Whatever was not committed is removed. An interrupt that arrives meanwhile stops the commit,
/// and takes effect after the removal. Only one may exist at a time.
class Staging {
 public:
  Staging();
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// Where to create the file, or the new folder, that is to become `destination`. If that is a
  /// link, it is the link's target that is replaced.
  std::filesystem::path stage(const std::filesystem::path& destination);
  void commit();

 private:
  struct Entry {
    std::filesystem::path staged;  ///< The only thing in a folder of its own.
    std::filesystem::path destination;
  };

  std::vector<Entry> entries_;
};

}  // namespace scanjit::cli
