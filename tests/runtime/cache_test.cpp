// The two levels of the cache, alone and behind `ModuleCache`.
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <set>

#include "runtime/cache/digest.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/cache/memory.hpp"
#include "runtime/module_cache.hpp"
#include "tests/runtime/cache_support.hpp"

namespace scanjit::runtime::cache {
namespace {

TEST_CASE_METHOD(Folder, "a module comes from the compiler, then memory, then disk") {
  ModuleCache first({.folder = path});
  const auto compiled = first.for_host(returning(7));
  const auto remembered = first.for_host(returning(7));
  const auto stored = ModuleCache({.folder = path}).for_host(returning(7));
  CHECK(compiled.origin == Origin::Compiler);
  CHECK(remembered.origin == Origin::Memory);
  CHECK(remembered.module == compiled.module);
  CHECK(stored.origin == Origin::Disk);
  CHECK(call(stored) == 7);
  CHECK(first.count(Origin::Compiler) == 1);
  CHECK(first.count(Origin::Memory) == 1);

  const fs::perms shared = fs::perms::group_all | fs::perms::others_all;
  CHECK((fs::status(path).permissions() & shared) == fs::perms::none);
  CHECK((fs::status(files().at(0)).permissions() & shared) == fs::perms::none);
}

TEST_CASE_METHOD(Folder, "the key covers the headers") {
  ModuleCache cache({.folder = path});
  const std::string source = "#include \"v.hpp\"\nextern \"C\" int f() { return v; }";
  CHECK(call(cache.for_host({source, {{"v.hpp", "const int v = 1;"}}})) == 1);
  CHECK(call(cache.for_host({source, {{"v.hpp", "const int v = 2;"}}})) == 2);
  CHECK_THROWS_AS(cache.for_host({source, {{"w.hpp", "const int v = 2;"}}}), Failure);
  CHECK(digest({"ab", "c"}) != digest({"a", "bc"}));
}

TEST_CASE_METHOD(Folder, "a damaged entry is a miss, and is replaced") {
  const auto fetch = [&] { return ModuleCache({.folder = path}).for_host(returning(7)); };
  fetch();
  const fs::path entry = files().at(0);
  SECTION("emptied") { fs::resize_file(entry, 0); }
  SECTION("cut short") { fs::resize_file(entry, fs::file_size(entry) - 1); }
  SECTION("overwritten") { std::fstream(entry).seekp(200) << "damage"; }
  SECTION("writable by others") {
    fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  }
  SECTION("swapped for another key's") {
    fs::remove(entry);
    ModuleCache({.folder = path}).for_host(returning(8));
    fs::rename(files().at(0), entry);
  }
  const auto again = fetch();
  CHECK(again.origin == Origin::Compiler);
  CHECK(call(again) == 7);
  CHECK(fetch().origin == Origin::Disk);
}

TEST_CASE_METHOD(Folder, "a folder that others can write is neither read nor written") {
  const DiskLevel disk(path, 1000);
  disk.store(digest({"a"}), "code");
  REQUIRE(disk.load(digest({"a"})) == "code");
  fs::permissions(path, GENERATE(fs::perms::group_write, fs::perms::others_write),
                  fs::perm_options::add);
  CHECK_FALSE(disk.load(digest({"a"})));
  disk.store(digest({"b"}), "code");
  CHECK(files().size() == 1);
}

TEST_CASE_METHOD(Folder, "without a usable folder, modules are still compiled") {
  CacheSettings settings{.folder = path};
  SECTION("a budget of nothing") { settings.max_bytes = 0; }
  SECTION("no folder") { settings.folder.clear(); }
  SECTION("a file in the way") { std::ofstream(root / "not") << "a folder"; }
  for (int process = 0; process < 2; ++process) {
    const auto fetched = ModuleCache(settings).for_host(returning(7));
    CHECK(fetched.origin == Origin::Compiler);
    CHECK(call(fetched) == 7);
  }
  CHECK_FALSE(fs::exists(path));
}

TEST_CASE_METHOD(Folder, "the disk evicts the entry used longest ago, and nobody else's files") {
  const std::string code(100, 'x');
  const DiskLevel disk(path, 5 * (kDigestLength + code.size()) / 2);
  disk.store(digest({"a"}), code);
  std::ofstream(path / "notes.txt") << std::string(1000, 'n');
  disk.store(digest({"b"}), code);
  REQUIRE(disk.load(digest({"a"})));
  disk.store(digest({"c"}), code);
  disk.store(digest({"larger than the budget"}), std::string(1000, 'x'));

  CHECK(disk.load(digest({"a"})));
  CHECK_FALSE(disk.load(digest({"b"})));
  CHECK(disk.load(digest({"c"})));
  CHECK(fs::exists(path / "notes.txt"));
  CHECK(files().size() == 3);
}

TEST_CASE("memory evicts the module used longest ago, which its holders keep") {
  MemoryLevel<std::string> memory(2);
  std::string made;
  const auto get = [&](const std::string& key) {
    return memory.find_or_make(key, [&] {
      made += key;
      return std::make_shared<const std::string>(key);
    });
  };
  get("a");
  const auto held = get("b");
  for (const char* key : {"a", "c", "a", "c"}) get(key);
  CHECK(made == "abc");
  CHECK(held.use_count() == 1);
  get("b");
  CHECK(made == "abcb");
}

TEST_CASE("memory does not remember a failure") {
  MemoryLevel<int> memory(2);
  CHECK_THROWS_AS(
      memory.find_or_make("a", []() -> MemoryLevel<int>::Shared { throw std::range_error(""); }),
      std::range_error);
  CHECK(*memory.find_or_make("a", [] { return std::make_shared<const int>(1); }) == 1);
}

TEST_CASE("concurrent requests for one module compile it once") {
  ModuleCache cache({});
  std::vector<std::future<Fetched<host::Module>>> requests(8);
  for (auto& request : requests) {
    request = std::async(std::launch::async, [&] { return cache.for_host(returning(7)); });
  }
  std::multiset<Origin> origins;
  for (auto& request : requests) {
    const auto fetched = request.get();
    origins.insert(fetched.origin);
    CHECK(call(fetched) == 7);
  }
  CHECK(origins.count(Origin::Compiler) == 1);
}

/// Sets a variable of the environment, or unsets it, for its own lifetime.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  ~Variable() { set(before_ ? before_->c_str() : nullptr); }
  void set(const char* value) { value != nullptr ? ::setenv(name_, value, 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

TEST_CASE("the environment chooses the folder and the budget") {
  const Variable home("HOME", "/home/user");
  Variable caches("XDG_CACHE_HOME", "relative/paths/do/not/count");
  Variable folder("SCANJIT_CACHE_DIR", nullptr);
  Variable budget("SCANJIT_CACHE_MAX_BYTES", nullptr);
  CHECK(CacheSettings::from_environment().folder == "/home/user/.cache/scanjit");
  caches.set("/caches");
  CHECK(CacheSettings::from_environment().folder == "/caches/scanjit");
  folder.set("chosen");
  CHECK(CacheSettings::from_environment().folder == "chosen");

  CHECK(CacheSettings::from_environment().max_bytes == 1U << 30);
  budget.set("0");
  CHECK(CacheSettings::from_environment().max_bytes == 0);
  for (const char* bad : {"10M", "-1", "99999999999999999999"}) {
    budget.set(bad);
    CHECK_THROWS_WITH(CacheSettings::from_environment(), test::contains("not a number of bytes"));
  }
}

}  // namespace
}  // namespace scanjit::runtime::cache
