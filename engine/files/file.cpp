// Checked reads and writes, on C streams.
#include "engine/files/file.hpp"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "engine/files/failure.hpp"

namespace scanjit::files {

InputFile::InputFile(std::string name, FileHandle file)
    : name_(std::move(name)), file_(std::move(file)) {}

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), file_(std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) fail();
}

InputFile InputFile::standard_input() { return {"<stdin>", {stdin, std::ferror}}; }

void InputFile::fail() const {
  refuse("cannot read {}: {}", name_, std::generic_category().message(errno));
}

bool InputFile::is_terminal() const { return isatty(fileno(file_.get())) != 0; }

std::size_t InputFile::read(void* destination, std::size_t bytes) {
  if (bytes == 0) return 0;
  const std::size_t got = std::fread(destination, 1, bytes, file_.get());
  if (std::ferror(file_.get()) != 0) fail();
  return got;
}

std::string InputFile::read_rest() {
  constexpr std::size_t kBlock = 1 << 16;
  std::string text;
  for (std::size_t got = kBlock; got == kBlock;) {
    const std::size_t size = text.size();
    text.resize(size + kBlock);
    got = read(&text[size], kBlock);
    text.resize(size + got);
  }
  return text;
}

OutputFile::OutputFile(FileHandle file, std::string name)
    : name_(std::move(name)), file_(std::move(file)) {}

OutputFile::OutputFile(const std::filesystem::path& path, std::string name)
    : name_(std::move(name)), file_(std::fopen(path.c_str(), "wb"), std::fclose) {
  if (!file_) cannot_write(name_);
}

OutputFile OutputFile::standard_output() {
  return {FileHandle(stdout, std::fflush), "standard output"};
}

bool OutputFile::is_terminal() const { return isatty(fileno(file_.get())) != 0; }

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) cannot_write(name_);
}

void OutputFile::close() {
  if (file_.get_deleter()(file_.release()) != 0) cannot_write(name_);
}

}  // namespace scanjit::files
