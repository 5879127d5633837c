// Files whose every read and write is checked, with errors that name them.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace scanjit::files {

using FileHandle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// A file that cannot be read is bad data.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  static InputFile standard_input();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_terminal() const;
  /// Returns fewer than `bytes` only at the end of the file.
  std::size_t read(void* destination, std::size_t bytes);
  std::string read_rest();

 private:
  InputFile(std::string name, FileHandle file);
  [[noreturn]] void fail() const;

  std::string name_;
  FileHandle file_;
};

/// A file that cannot be written is a system failure.
class OutputFile {
 public:
  /// Errors call the file `name`, which for a staged file is where it is going.
  OutputFile(const std::filesystem::path& path, std::string name);
  static OutputFile standard_output();

  [[nodiscard]] bool is_terminal() const;
  void write(std::string_view bytes);
  /// Reports what only shows at the end, such as a full disk.
  void close();

 private:
  OutputFile(FileHandle file, std::string name);

  std::string name_;
  FileHandle file_;
};

}  // namespace scanjit::files
