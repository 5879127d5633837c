// Staged files live in hidden folders next to their destinations, so on the same file system.
#include "engine/cli/io/staging.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "engine/cli/failure.hpp"

namespace scanjit::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<int> pending_interrupt = 0;

void defer(int signal) { pending_interrupt = signal; }

/// Leaves alone a signal that the caller chose to ignore, as `nohup` does.
void handle_interrupts(void (*handler)(int)) {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

/// Renaming would replace what plain writing refuses to, or fail when other files are in place.
void require_replaceable(const fs::path& destination) {
  std::error_code unknown;
  const fs::file_status status = fs::status(destination, unknown);
  if (!fs::exists(status)) return;
  if (!fs::is_regular_file(status)) {
    throw std::runtime_error(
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

Staging::Staging() { handle_interrupts(defer); }

Staging::~Staging() {
  std::error_code ignored;
  for (const Entry& entry : entries_) fs::remove_all(entry.staged.parent_path(), ignored);
  handle_interrupts(SIG_DFL);
  if (const int signal = pending_interrupt.exchange(0)) std::raise(signal);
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

void Staging::commit() {
  for (const auto& [staged, destination] : entries_) {
    if (fs::exists(destination)) prepare_to_replace(staged, destination);
  }
  if (pending_interrupt != 0) throw std::runtime_error("interrupted");
  for (const auto& [staged, destination] : entries_) {
    if (std::rename(staged.c_str(), destination.c_str()) != 0) cannot_write(destination);
  }
}

}  // namespace scanjit::cli
