// Reads, publishes and evicts entries. One is a checksum of its key and code, then the code; its
// modification time is the time of its last use.
#include "runtime/cache/disk.hpp"

#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

#include "runtime/cache/digest.hpp"

namespace scanjit::runtime::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".scanjit";
constexpr std::string_view kDraftSuffix = ".scanjit-draft-";

// Listing a large folder costs more than a compile, and processes share no count of its bytes. So
// a store sweeps with a probability in proportion to its size, on average once in 1/128 of the
// budget, and a sweep leaves 1/8 of it free. That fills up between sweeps once in e^16 times.
constexpr std::uint64_t kSweepsPerBudget = 128;
constexpr std::uint64_t kHeadroomsPerBudget = 8;

bool is_due_for_sweep(const std::string& key, std::uint64_t bytes, std::uint64_t max_bytes) {
  const std::uint64_t dice = std::stoull(key.substr(0, 16), nullptr, 16);
  return dice % (max_bytes / kSweepsPerBudget + 1) < bytes;
}

fs::path entry_path(const fs::path& folder, const std::string& key) {
  return (folder / key).concat(kSuffix);
}

struct File {
  llvm::sys::TimePoint<> used;
  std::uint64_t bytes;
  std::string path;
};

bool is_entry_or_draft(std::string_view name) {
  if (name.find_first_not_of("0123456789abcdef") != kDigestLength) return false;
  name.remove_prefix(kDigestLength);
  return name == kSuffix || name.starts_with(kDraftSuffix);
}

/// With the drafts that killed processes left behind, and never a user's own file.
std::vector<File> own_files(const fs::path& folder, std::error_code& error) {
  std::vector<File> files;
  for (llvm::sys::fs::directory_iterator file(folder.string(), error, /*follow_symlinks=*/false),
       end;
       !error && file != end; file.increment(error)) {
    if (!is_entry_or_draft(fs::path(file->path()).filename().native())) continue;
    const auto status = file->status();  // Another process may have just evicted it.
    if (status && !llvm::sys::fs::is_directory(*status)) {
      files.push_back({status->getLastModificationTime(), status->getSize(), file->path()});
    }
  }
  return files;
}

/// Entries are code that this process will run, so only its user and root may have been able to
/// write them.
bool is_private(const fs::path& path, mode_t type) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type &&
         (status.st_uid == ::geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void mark_used(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

/// Writing past this limit raises a signal that would end the host program.
bool is_within_file_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

/// Readers see the whole file or none of it. A crash may tear it, which the checksum catches.
void publish(const fs::path& path, std::string_view bytes) {
  std::string draft = fs::path(path).replace_extension(kDraftSuffix).concat("XXXXXX");
  const int file = ::mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = std::cmp_equal(::write(file, bytes.data(), bytes.size()), bytes.size());
  if (::close(file) != 0 || !written || ::rename(draft.c_str(), path.c_str()) != 0) {
    ::unlink(draft.c_str());
  }
}

}  // namespace

DiskLevel::DiskLevel(const fs::path& folder, std::uint64_t max_bytes) : max_bytes_(max_bytes) {
  std::error_code ignored;
  folder_ = fs::absolute(folder, ignored);  // The host program may change its directory.
}

std::optional<std::string> DiskLevel::load(const std::string& key) const {
  const fs::path path = entry_path(folder_, key);
  if (max_bytes_ == 0 || !is_private(folder_, S_IFDIR) || !is_private(path, S_IFREG)) return {};

  // Read, not mapped: the bytes that are checked have to be the bytes that are used.
  const auto file = llvm::MemoryBuffer::getFileAsStream(path.string());
  if (!file) return {};
  const llvm::StringRef checksum = (*file)->getBuffer().take_front(kDigestLength);
  const llvm::StringRef code = (*file)->getBuffer().substr(kDigestLength);
  if (checksum != digest({key, code})) return {};
  mark_used(path);
  return code.str();
}

void DiskLevel::store(const std::string& key, std::string_view code) const {
  const std::uint64_t bytes = kDigestLength + code.size();
  if (folder_.empty() || bytes > max_bytes_ || !is_within_file_size_limit(bytes)) return;
  if (llvm::sys::fs::create_directories(folder_.string(), true, llvm::sys::fs::owner_all)) return;
  if (!is_private(folder_, S_IFDIR)) return;

  const fs::path path = entry_path(folder_, key);
  publish(path, digest({key, code}).append(code));
  mark_used(path);  // The file system's own clock is too coarse to order entries.
  if (is_due_for_sweep(key, bytes, max_bytes_)) evict();
}

void DiskLevel::evict() const {
  std::error_code ignored;
  std::vector<File> files = own_files(folder_, ignored);
  std::ranges::sort(files, std::greater{}, &File::used);
  std::uint64_t total = 0;
  for (const File& file : files) {
    const std::uint64_t headroom = total == 0 ? 0 : max_bytes_ / kHeadroomsPerBudget;
    total += file.bytes;
    if (total > max_bytes_ - headroom) ::unlink(file.path.c_str());
  }
}

std::string DiskLevel::problem() const {
  if (max_bytes_ == 0) return "its budget is 0";
  if (folder_.empty()) return "it has no folder; set SCANJIT_CACHE_DIR or HOME";

  std::error_code ignored;
  fs::path nearest = folder_;  // The folder is made at the first store.
  while (nearest.has_relative_path() && !fs::exists(nearest, ignored)) {
    nearest = nearest.parent_path();
  }
  if (!fs::is_directory(nearest, ignored)) return nearest.string() + " is not a folder";
  if (nearest == folder_ && !is_private(folder_, S_IFDIR)) {
    return "its folder belongs to another user, or others can write to it";
  }
  if (::faccessat(AT_FDCWD, nearest.c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
    const std::string reason = std::generic_category().message(errno);
    return "cannot write to " + nearest.string() + ": " + reason;
  }
  return {};
}

Survey DiskLevel::survey() const {
  Survey survey{.folder = folder_, .max_bytes = max_bytes_, .problem = problem()};
  std::error_code ignored;
  for (const File& file : own_files(folder_, ignored)) {
    survey.entries += file.path.ends_with(kSuffix) ? 1 : 0;
    survey.bytes += file.bytes;
  }
  return survey;
}

void DiskLevel::clear() const {
  std::error_code error;
  for (const File& file : own_files(folder_, error)) {
    if (::unlink(file.path.c_str()) != 0 && errno != ENOENT) {
      error.assign(errno, std::generic_category());
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::system_error(error, "cannot clear " + folder_.string());
  }
}

}  // namespace scanjit::runtime::cache
