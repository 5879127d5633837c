// What the tests of streams share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <vector>

#include "tests/engine/backend.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {

using Ints = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

inline const Engine& shared_engine() {
  static const Engine engine({.threads = 2});
  return engine;
}

/// The order of the rows shows in its result.
inline const Scan& digits() {
  static const Scan scan =
      shared_engine().compile("long base = 10; long step(long s, long x) { return s * base + x; }");
  return scan;
}

/// For an operator from `x` to `out`.
inline Ints push(Stream& stream, const StreamKeys& keys, const Ints& x, StreamBatch batch = {}) {
  const Array in(x, device());
  const Array out(Type::Int64, x.size(), device());
  batch.keys = keys;
  batch.inputs = {{"x", in}};
  batch.outputs = {{"out", out}};
  const std::size_t rows = stream.push(batch).rows;
  Ints values = out.to_vector<std::int64_t>();
  values.resize(rows);
  return values;
}

inline std::string refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code() + ": " + error.diagnostics().front().message;
  }
  return "nothing was refused";
}

class Folder {
 public:
  Folder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }
  ~Folder() { std::filesystem::remove_all(path_); }
  Folder(const Folder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "scanjit-stream-XXXXXX";
};

inline std::string text_of(const std::filesystem::path& file) {
  std::ifstream in(file);
  return {std::istreambuf_iterator<char>(in), {}};
}

inline std::string csv_of(const Stream& stream) {
  const Folder folder;
  stream.save(folder / "state.csv");
  return text_of(folder / "state.csv");
}

}  // namespace scanjit::test
