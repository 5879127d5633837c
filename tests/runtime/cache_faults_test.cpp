// The cache when the disk fails it, and under more modules than it can hold. The linker sends three
// calls of the C library through this file.
#include <dirent.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "runtime/cache/digest.hpp"
#include "runtime/cache/memory.hpp"
#include "tests/runtime/cache_support.hpp"

namespace {

enum class Fault : std::uint8_t { None, ReadOnly, Full, FillsUp, Killed };
Fault fault = Fault::None;
int listings = 0;

}  // namespace

extern "C" {
int __real_mkostemp(char* name, int flags);
ssize_t __real_write(int file, const void* bytes, std::size_t size);
DIR* __real_opendir(const char* name);

int __wrap_mkostemp(char* name, int flags) {
  if (fault != Fault::ReadOnly) return __real_mkostemp(name, flags);
  errno = EROFS;
  return -1;
}

ssize_t __wrap_write(int file, const void* bytes, std::size_t size) {
  if (fault == Fault::None) return __real_write(file, bytes, size);
  errno = ENOSPC;
  if (fault == Fault::Full) return -1;
  const ssize_t written = __real_write(file, bytes, size / 2);
  if (fault == Fault::Killed) std::raise(SIGKILL);
  return written;
}

DIR* __wrap_opendir(const char* name) {
  ++listings;
  return __real_opendir(name);
}
}

namespace scanjit::runtime::cache {
namespace {

struct Faulty : Folder {
  ~Faulty() { fault = Fault::None; }

  /// As a new process would.
  Origin fetch(int value) {
    const auto fetched = ModuleCache({.folder = path}).for_host(returning(value));
    CHECK(call(fetched) == value);
    return fetched.origin;
  }

  template <class Work>
  static int status_of_child(Work work) {
    const pid_t child = ::fork();
    if (child == 0) {
      work();
      std::_Exit(EXIT_SUCCESS);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    return status;
  }
};

TEST_CASE_METHOD(Faulty, "a full or read-only disk serves what it has, and gets no litter") {
  fetch(1);
  fault = GENERATE(Fault::ReadOnly, Fault::Full, Fault::FillsUp);
  CHECK(fetch(1) == Origin::Disk);
  CHECK(fetch(2) == Origin::Compiler);
  CHECK(files().size() == 1);
  fault = Fault::None;
  CHECK(fetch(2) == Origin::Compiler);
  CHECK(fetch(2) == Origin::Disk);
}

TEST_CASE_METHOD(Faulty,
                 "a kill during a write leaves a draft that is never read, and is evicted") {
  const int status = status_of_child([&] {
    fault = Fault::Killed;
    fetch(1);
  });
  REQUIRE(WTERMSIG(status) == SIGKILL);
  const std::filesystem::path draft = files().at(0);
  CHECK(fetch(1) == Origin::Compiler);
  CHECK(fetch(1) == Origin::Disk);
  DiskLevel(path, 100).store(digest({"a"}), "code");
  CHECK_FALSE(exists(draft));
}

TEST_CASE_METHOD(Faulty, "a limit on the size of files raises no signal") {
  CHECK(status_of_child([&] {
          const rlimit nothing{};
          ::setrlimit(RLIMIT_FSIZE, &nothing);
          DiskLevel(path, 1000).store(digest({"a"}), "code");
        }) == 0);
}

TEST_CASE_METHOD(Folder, "any flipped bit and any truncation is a miss") {
  const DiskLevel disk(path, 1000);
  const std::string key = digest({"a"});
  disk.store(key, "some code");
  const std::filesystem::path entry = files().at(0);
  std::string whole;
  std::getline(std::ifstream(entry), whole);
  const auto load_from = [&](const std::string& bytes) {
    std::ofstream(entry) << bytes;
    return disk.load(key);
  };
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string flipped = whole;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    REQUIRE_FALSE(load_from(flipped));
  }
  for (std::size_t size = 0; size < whole.size(); ++size) {
    REQUIRE_FALSE(load_from(whole.substr(0, size)));
  }
  CHECK(load_from(whole) == "some code");
}

TEST_CASE_METHOD(Folder, "10,000 modules stay within both budgets, and seldom list the folder") {
  constexpr int kModules = 10'000;
  constexpr std::uint64_t kBudget = 400'000;  // About a quarter of them.
  const DiskLevel disk(path, kBudget);
  MemoryLevel<std::string> memory(256);
  std::vector<std::weak_ptr<const std::string>> modules;
  listings = 0;
  for (int number = 0; number < kModules; ++number) {
    const std::string code = std::to_string(number) + std::string(number % 200, 'x');
    const std::string key = digest({code});
    modules.push_back(memory.find_or_make(key, [&] {
      disk.store(key, code);
      return std::make_shared<const std::string>(code);
    }));
    if (number % 250 == 0) REQUIRE(disk.survey().bytes <= kBudget);
  }
  CHECK(std::ranges::count_if(modules, [](const auto& each) { return !each.expired(); }) == 256);
  CHECK(disk.survey().bytes > kBudget * 3 / 4);
  CHECK(listings > kModules / 250);
  CHECK(listings < kModules / 10);
}

TEST_CASE("real modules beyond the capacity are unloaded") {
  ModuleCache cache({.max_modules = 4});
  std::vector<std::weak_ptr<const host::Module>> modules;
  for (int value = 0; value < 40; ++value) {
    const auto fetched = cache.for_host(returning(value));
    REQUIRE(call(fetched) == value);
    modules.push_back(fetched.module);
  }
  CHECK(std::ranges::count_if(modules, [](const auto& each) { return !each.expired(); }) == 4);
  CHECK(cache.count(Origin::Compiler) == 40);
}

}  // namespace
}  // namespace scanjit::runtime::cache
