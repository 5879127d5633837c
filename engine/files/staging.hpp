// Writes beside a destination and then renames, so that a failure leaves it as it was.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace scanjit::files {

/// Whatever was not committed is removed.
class Staging {
 public:
  Staging() = default;
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// Where to create the file, or the new folder, that is to become `destination`. If that is a
  /// link, it is the link's target that is replaced.
  std::filesystem::path stage(const std::filesystem::path& destination);
  /// Calls `before`, if there is one, when only the renaming is left.
  void commit(const std::function<void()>& before);

 private:
  struct Entry {
    std::filesystem::path staged;  ///< The only thing in a folder of its own.
    std::filesystem::path destination;
  };

  std::vector<Entry> entries_;
};

}  // namespace scanjit::files
