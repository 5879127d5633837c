// A temporary folder, and the smallest of modules to keep in it.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/module_cache.hpp"
#include "tests/runtime/support.hpp"

namespace scanjit::runtime::cache {

namespace fs = std::filesystem;

struct Folder {
  Folder() { fs::create_directory(root); }
  ~Folder() { fs::remove_all(root); }

  [[nodiscard]] std::vector<fs::path> files() const {
    return {fs::directory_iterator(path), fs::directory_iterator()};
  }

  fs::path root = fs::temp_directory_path() / ("scanjit-cache-test-" + std::to_string(::getpid()));
  fs::path path = root / "not/yet/made";
};

inline Unit returning(int value) {
  return {"extern \"C\" int f() { return " + std::to_string(value) + "; }"};
}

inline int call(const Fetched<host::Module>& fetched) {
  return fetched.module->function<int()>("f")();
}

}  // namespace scanjit::runtime::cache
