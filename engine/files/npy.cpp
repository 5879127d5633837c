// A .npy file is a magic string, a version, a header's length, that header, and the values.
#include "engine/files/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include <fmt/format.h>

#include "engine/files/encoding.hpp"
#include "engine/files/failure.hpp"
#include "engine/files/npy_header.hpp"
#include "engine/files/text.hpp"
#include "engine/files/time_series.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::files {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMostDimensions = 64;  // As in NumPy.

/// Such as `f4`: the first letter of the type's name, and its size.
std::string code_of(Type type) { return fmt::format("{}{}", to_string(type)[0], size_of(type)); }

/// An element is `units` values of `unit`: one number, or the characters of a string.
struct Dtype {
  Type unit = Type::Bool;
  std::size_t units = 1;
  bool is_text = false;
  std::optional<Clock> clock{};

  [[nodiscard]] std::size_t size() const { return units * size_of(unit); }
};

std::optional<Dtype> dtype_described(std::string_view descr) {
  if (descr.find_first_of("<>|=") == 0) descr.remove_prefix(1);
  for (int i = 0; i <= static_cast<int>(Type::Float16); ++i) {
    if (descr == code_of(static_cast<Type>(i))) return Dtype{static_cast<Type>(i)};
  }
  if ((descr.starts_with("M8[") || descr.starts_with("m8[")) && descr.ends_with(']')) {
    const std::optional<Tick> tick = tick_named(descr.substr(3, descr.size() - 4));
    if (!tick) return std::nullopt;
    return Dtype{.unit = Type::Int64, .clock = Clock{*tick, descr.front() == 'm'}};
  }
  if (descr.find_first_of("SU") != 0) return std::nullopt;
  const std::uint32_t length = parse_number<std::uint32_t>(descr.substr(1)).value_or(0);
  if (length == 0) return std::nullopt;
  return Dtype{descr.front() == 'U' ? Type::UInt32 : Type::UInt8, length, true};
}

/// The largest `size_t` if there are more.
std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      return std::numeric_limits<std::size_t>::max();
    }
  }
  return count;
}

Array from_fortran_order(const Array& values, const Shape& shape, std::size_t element_size) {
  Array result(values.type(), values.size());
  const std::size_t count = element_count(shape);
  for (std::size_t from = 0; from < count; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t extent : shape) {
      to = (to * extent) + (rest % extent);
      rest /= extent;
    }
    std::memcpy(static_cast<char*>(result.data()) + (to * element_size),
                static_cast<const char*>(values.data()) + (from * element_size), element_size);
  }
  return result;
}

/// Each string is padded with zeros to the dtype's size.
Names decode_strings(const Array& units, const Dtype& dtype, const std::string& file) {
  Recoder utf8("UTF-32LE", "UTF-8");
  Names strings(units.size() / dtype.units);
  const char* element = static_cast<const char*>(units.data());
  for (std::string& text : strings) {
    text.assign(element, dtype.size());
    element += dtype.size();
    if (dtype.unit == Type::UInt32) text = utf8(text, file);
    text.erase(text.find_last_not_of('\0') + 1);  // `npos` wraps to 0.
  }
  return strings;
}

void write_header(OutputFile& file, std::string_view descr, const Shape& shape) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                   descr, shape_text(shape));
  // With the 10 bytes before it, the header ends on the 64-byte boundary that the format asks for.
  header.append(63 - ((10 + header.size()) % 64), ' ') += '\n';
  file.write(kMagic);
  file.write(std::string{1, 0, static_cast<char>(header.size() % 256),  // Version 1.0, the length.
                         static_cast<char>(header.size() / 256)});
  file.write(header);
}

/// Refuses a null that the dtype cannot hold.
std::string descr_of(const Series& series) {
  if (const Clock* clock = series.clock())
    return fmt::format("<{}8[{}]", clock->durations ? 'm' : 'M', name_of(clock->tick));
  const Type type = series.array()->type();
  if (const Rows nulls = has_nan(type) ? Rows() : series.read(type).nulls; !nulls.empty()) {
    refuse(
        "column {} is null at row {}, and a .npy file of {} cannot hold a null; write CSV, or "
        "give the output a floating-point type. With --nulls hold a missing row repeats the "
        "output before it, if there is one",
        quote(series.name()), nulls.front(), to_string(type));
  }
  return (size_of(type) == 1 ? '|' : '<') + code_of(type);
}

void write_strings(OutputFile& file, const Series& series, const Shape& shape) {
  Recoder utf32("UTF-8", "UTF-32LE");
  const std::string source = fmt::format("column {}", quote(series.name()));
  Names strings;
  std::size_t size = 4;
  NumberBuffer buffer{};
  for (std::size_t row = 0; row < series.size(); ++row) {
    strings.push_back(utf32(series.text(row, buffer), source));
    size = std::max(size, strings.back().size());
  }
  write_header(file, fmt::format("<U{}", size / 4), shape);
  for (const std::string& text : strings) file.write(text + std::string(size - text.size(), '\0'));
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

NpyColumn read_npy(const std::filesystem::path& path, const Dialect& dialect) {
  Reader reader(path);
  const NpyHeader header = reader.take_header();
  const std::optional<Dtype> dtype = dtype_described(header.descr);
  if (!dtype) {
    refuse(
        "{} has dtype {}; a column holds bools, integers, floats of up to 64 bits, strings, or "
        "times in a plain unit from Y to ns",
        path.string(), quote(header.descr));
  }
  if (header.shape.empty() || header.shape.size() > kMostDimensions) {
    refuse("{} has {}; a column has 1 to {}", path.string(),
           count_of(header.shape.size(), "dimension"), kMostDimensions);
  }
  const std::size_t rows = element_count(header.shape);
  if (reader.left() % dtype->size() != 0 || reader.left() / dtype->size() != rows) {
    refuse("{} is damaged or cut short: its header promises {} of {}, but {} follow", path.string(),
           count_of(rows, "row"), dtype->is_text ? "text" : to_string(dtype->unit),
           count_of(reader.left(), "byte"));
  }

  Array values(dtype->unit, rows * dtype->units);
  const std::span bytes(static_cast<unsigned char*>(values.data()), reader.left());
  reader.take(bytes.data(), bytes.size());
  if (header.descr.starts_with('>')) {
    const std::size_t size = size_of(dtype->unit);
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      std::ranges::reverse(bytes.subspan(at, size));
    }
  }
  if (dtype->unit == Type::Bool) {  // NumPy takes any byte but zero as true.
    for (unsigned char& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  if (header.fortran_order) values = from_fortran_order(values, header.shape, dtype->size());
  if (dtype->clock) return {time_series(path.stem(), values, *dtype->clock, path), header.shape};
  return {dtype->is_text
              ? text_series(path.stem(), decode_strings(values, *dtype, path), path, dialect)
              : array_series(path.stem(), values, path),
          header.shape};
}

std::optional<Type> peek_npy(const std::filesystem::path& path) {
  try {
    const std::optional<Dtype> dtype = dtype_described(Reader(path).take_header().descr);
    if (dtype && !dtype->is_text) return dtype->unit;
  } catch (const Error&) {
    // A run that needs this file reports it when it reads it.
  }
  return std::nullopt;
}

void write_npy(OutputFile file, const Series& series, const Shape& shape) {
  if (const Array* values = series.array()) {
    const std::size_t size = size_of(values->type());
    write_header(file, descr_of(series), shape);
    file.write({static_cast<const char*>(values->data()), values->size() * size});
  } else {
    write_strings(file, series, shape);
  }
  file.close();
}

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace scanjit::files
