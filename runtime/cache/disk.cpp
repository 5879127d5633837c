// Reads, publishes and evicts entries. One is a checksum of its key and code, then the code; its
// modification time is the time of its last use.
#include "runtime/cache/disk.hpp"

#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

#include "runtime/cache/digest.hpp"

namespace scanjit::runtime::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".scanjit";

fs::path entry_path(const fs::path& folder, const std::string& key) {
  return (folder / key).concat(kSuffix);
}

/// True also of a draft that a killed process left behind, and never of a user's own file.
bool is_entry(const fs::path& path) {
  const std::string name = path.filename();
  return name.size() > kDigestLength && name.compare(kDigestLength, kSuffix.size(), kSuffix) == 0;
}

/// Entries are code that this process will run, so nobody else may have been able to write them.
bool is_private(const fs::path& path, mode_t type) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type &&
         status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void mark_used(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

/// Readers see the whole file or none of it. A crash may tear it, which the checksum catches.
void publish(const fs::path& path, std::string_view bytes) {
  std::string draft = path.string() + ".XXXXXX";
  const int file = ::mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = std::cmp_equal(::write(file, bytes.data(), bytes.size()), bytes.size());
  if (::close(file) != 0 || !written || ::rename(draft.c_str(), path.c_str()) != 0) {
    ::unlink(draft.c_str());
  }
}

}  // namespace

DiskLevel::DiskLevel(fs::path folder, std::uint64_t max_bytes)
    : folder_(std::move(folder)), max_bytes_(folder_.empty() ? 0 : max_bytes) {}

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
  if (kDigestLength + code.size() > max_bytes_) return;
  if (llvm::sys::fs::create_directories(folder_.string(), true, llvm::sys::fs::owner_all)) return;
  if (!is_private(folder_, S_IFDIR)) return;

  const fs::path path = entry_path(folder_, key);
  publish(path, digest({key, code}).append(code));
  mark_used(path);  // The file system's own clock is too coarse to order entries.
  evict();
}

void DiskLevel::evict() const {
  struct Entry {
    llvm::sys::TimePoint<> used;
    std::uint64_t bytes;
    std::string path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator file(folder_.string(), error), end; !error && file != end;
       file.increment(error)) {
    if (!is_entry(file->path())) continue;
    if (const auto status = file->status()) {  // Another process may have just evicted it.
      entries.push_back({status->getLastModificationTime(), status->getSize(), file->path()});
    }
  }

  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > max_bytes_) ::unlink(entry.path.c_str());
  }
}

}  // namespace scanjit::runtime::cache
