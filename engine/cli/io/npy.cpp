// A .npy file is a magic string, a version, a header's length, that header, and the values.
#include "engine/cli/io/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "engine/cli/failure.hpp"
#include "engine/cli/io/npy_header.hpp"
#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

/// Such as `f4`: the first letter of the type's name, and its size.
std::string code_of(Type type) { return fmt::format("{}{}", to_string(type)[0], size_of(type)); }

std::optional<Type> type_described(std::string_view descr) {
  if (descr.find_first_of("<>|=") == 0) descr.remove_prefix(1);
  for (int i = 0; i <= static_cast<int>(Type::Float64); ++i) {
    if (descr == code_of(static_cast<Type>(i))) return static_cast<Type>(i);
  }
  return std::nullopt;
}

/// Takes the file's parts in order, never asking for more than is left.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : file_(path) {
    std::error_code error;
    left_ = std::filesystem::file_size(path, error);
    if (error) refuse("cannot read {}: it is not a regular file", file_.name());
  }

  [[nodiscard]] std::size_t left() const { return left_; }

  void take(void* destination, std::size_t bytes) {
    if (bytes > left_ || file_.read(destination, bytes) != bytes) cut_short();
    left_ -= bytes;
  }

  NpyHeader take_header() {
    if (left_ < kMagic.size() || take_text(kMagic.size()) != kMagic) {
      refuse("{} is not a .npy file", file_.name());
    }
    const int version = static_cast<unsigned char>(take_text(2)[0]);
    if (version < 1 || version > 3) {
      refuse("{} has version {} of the .npy format; 1 to 3 can be read", file_.name(), version);
    }
    std::uint32_t length = 0;
    take(&length, version == 1 ? 2 : 4);
    return parse_npy_header(take_text(length), file_.name());
  }

 private:
  std::string take_text(std::size_t bytes) {
    if (bytes > left_) cut_short();
    std::string text(bytes, '\0');
    take(text.data(), bytes);
    return text;
  }

  [[noreturn]] void cut_short() const { refuse("{} is cut short", file_.name()); }

  InputFile file_;
  std::size_t left_ = 0;
};

}  // namespace

Array read_npy(const std::filesystem::path& path) {
  Reader reader(path);
  const NpyHeader header = reader.take_header();
  const std::optional<Type> type = type_described(header.descr);
  if (!type) {
    refuse("{} has dtype {}; a column is bool, an integer, float32 or float64", path.string(),
           quote(header.descr));
  }
  if (header.shape.size() != 1) {
    refuse("{} has {}; a column has one", path.string(),
           count_of(header.shape.size(), "dimension"));
  }
  const std::size_t rows = header.shape.front();
  const std::size_t size = size_of(*type);
  if (reader.left() % size != 0 || reader.left() / size != rows) {
    refuse("{} is damaged or cut short: its header promises {} of {}, but {} follow", path.string(),
           count_of(rows, "row"), to_string(*type), count_of(reader.left(), "byte"));
  }

  Array values(*type, rows);
  const std::span bytes(static_cast<unsigned char*>(values.data()), rows * size);
  reader.take(bytes.data(), bytes.size());
  if (header.descr.starts_with('>')) {
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      std::ranges::reverse(bytes.subspan(at, size));
    }
  }
  if (type == Type::Bool) {  // NumPy takes any byte but zero as true.
    for (unsigned char& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  return values;
}

void write_npy(OutputFile file, Column values) {
  // With the 10 bytes before it, the header ends on the 64-byte boundary that the format asks for.
  constexpr char kHeaderLength = 118;
  const std::size_t size = size_of(values.type());
  const std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}",
                  size == 1 ? '|' : '<', code_of(values.type()), values.size());
  file.write(kMagic);
  file.write(std::string{1, 0, kHeaderLength, 0});  // Version 1.0, and the length.
  file.write(fmt::format("{:<{}}\n", header, kHeaderLength - 1));
  file.write({static_cast<const char*>(values.data()), values.size() * size});
  file.close();
}

}  // namespace scanjit::cli
