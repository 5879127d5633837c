// Staged files live in hidden folders next to their destinations, so on the same file system.
#include "engine/files/staging.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "engine/files/failure.hpp"

namespace scanjit::files {
namespace {

namespace fs = std::filesystem;

/// Renaming would replace what plain writing refuses to, or fail when other files are in place.
void require_replaceable(const fs::path& destination) {
  std::error_code unknown;
  const fs::file_status status = fs::status(destination, unknown);
  if (!fs::exists(status)) return;
  if (!fs::is_regular_file(status)) {
    throw Error(Error::Kind::System, "write",
                fmt::format("cannot write {}: it is not a regular file", destination.string()));
  }
  if (access(destination.c_str(), W_OK) != 0) cannot_write(destination);
}

/// The new file takes the old one's permissions, and is on the disk before the old one goes.
void prepare_to_replace(const fs::path& staged, const fs::path& old) {
  const int file = open(staged.c_str(), O_RDONLY);
  const bool stored = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  if (!stored) cannot_write(old);
  std::error_code unsupported;
  fs::permissions(staged, fs::status(old).permissions(), unsupported);
}

}  // namespace

Staging::~Staging() {
  std::error_code ignored;
  for (const Entry& entry : entries_) fs::remove_all(entry.staged.parent_path(), ignored);
}

fs::path Staging::stage(const fs::path& destination) {
  require_replaceable(destination);
  fs::path target = fs::weakly_canonical(fs::absolute(destination));
  if (!target.has_filename()) target = target.parent_path();  // It ended in a slash.
  std::string folder = target.parent_path() / ".scanjit-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) cannot_write(destination);
  entries_.push_back({fs::path(folder) / "staged", target});
  return entries_.back().staged;
}

void Staging::commit(const std::function<void()>& before) {
  for (const auto& [staged, destination] : entries_) {
    if (fs::exists(destination)) prepare_to_replace(staged, destination);
  }
  if (before) before();
  for (const auto& [staged, destination] : entries_) {
    if (std::rename(staged.c_str(), destination.c_str()) != 0) cannot_write(destination);
  }
}

}  // namespace scanjit::files
