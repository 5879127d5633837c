// One column of integers or of text is coded directly. Any other key is spelt out first.
#include "engine/segments/key_code.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <span>

namespace scanjit::engine {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Word>
std::uint64_t load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Only for the one spelling that the integer itself has.
std::optional<std::int64_t> integer_in(std::string_view text) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  if (text.size() == sign || (text[sign] == '0' && text.size() > 1)) return std::nullopt;
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// Loads that overlap take the place of a copy, whose length would be a branch to mispredict.
[[gnu::always_inline]] inline KeyCode code_of(std::string_view text) {
  const std::size_t size = text.size();
  if (size == 0) return {0, 0};
  const char* bytes = text.data();
  if (bytes[0] >= '-' && bytes[0] <= '9') {
    if (const auto value = integer_in(text))
      return {static_cast<std::uint64_t>(*value), KeyCode::kInteger};
  }
  if (size > KeyCode::kMostBytes) return {std::hash<std::string_view>{}(text), KeyCode::kLong};
  const auto tag = static_cast<std::uint32_t>(size << 24);
  if (size >= 8) {
    const std::uint64_t rest = load<std::uint32_t>(bytes + size - 4) >> 8 * (12 - size);
    return {load<std::uint64_t>(bytes), tag | static_cast<std::uint32_t>(rest)};
  }
  if (size >= 4)
    return {load<std::uint32_t>(bytes) | load<std::uint32_t>(bytes + size - 4) << 8 * (size - 4),
            tag};
  const auto byte = [&](std::size_t at) { return load<std::uint8_t>(bytes + at) << 8 * at; };
  return {byte(0) | byte(size / 2) | byte(size - 1), tag};
}

template <class Number>
std::string shortest(Number value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value == 0 ? 0 : value).ptr};
}

std::optional<Scalar> number_at(const KeyColumn& column, std::size_t row) {
  const auto* numbers = std::get_if<Column>(&column.values);
  if (numbers == nullptr || column.is_null(row)) return std::nullopt;
  const auto step = numbers->stride() * static_cast<std::ptrdiff_t>(size_of(numbers->type()));
  return Scalar(numbers->type(), static_cast<const char*>(numbers->data()) +
                                     static_cast<std::ptrdiff_t>(row) * step);
}

std::string spelling_of(Scalar number) {
  if (number.type() < Type::Float32) return to_string(number);
  return number.type() == Type::Float64 ? shortest(number.as<double>().value())
                                        : shortest(number.as<float>().value());
}

/// While a double holds every integer, an exponent is shorter only for a multiple of 100,000.
bool is_round(Scalar number) {
  const std::int64_t whole = number.as<std::int64_t>().value_or(0);
  if (std::abs(whole / 2) < std::int64_t{1} << 52) return whole != 0 && whole % 100'000 == 0;
  return static_cast<long double>(static_cast<double>(whole)) == static_cast<long double>(whole);
}

std::string other_spelling_of(Scalar number) {
  if (!is_round(number)) return spelling_of(number);
  return spelling_of(
      number.to(number.type() < Type::Float32 ? Type::Float64 : Type::Int64).value());
}

void spell(const KeyColumns& keys, std::size_t row, std::string (*spelling)(Scalar),
           std::string& text) {
  const auto append = [&](std::string_view cell) {
    // The lengths keep ("ab", "c") apart from ("a", "bc").
    if (keys.size() > 1) text.append(std::to_string(cell.size())) += ':';
    text += cell;
  };
  for (const KeyColumn& column : keys) {
    if (const std::optional<Scalar> number = number_at(column, row)) {
      append(spelling(*number));
    } else {
      append(column.is_null(row) ? kNullKey : std::get<TextColumn>(column.values).text(row));
    }
  }
}

/// False, for the caller to spell them, unless all are integers of 64 bits with a sign.
bool read_integers(Column column, std::size_t first, std::span<KeyCode> codes) {
  const auto read = [&]<class T>(T /*of this type*/) {
    const T* values = static_cast<const T*>(column.data());
    std::uint64_t all = 0;
    for (auto row = static_cast<std::ptrdiff_t>(first); KeyCode & code : codes) {
      code = {static_cast<std::uint64_t>(values[row++ * column.stride()]), KeyCode::kInteger};
      all |= code.low;
    }
    return std::is_signed_v<T> || all >> 63 == 0;
  };
  switch (column.type()) {
    case Type::Int8: return read(std::int8_t{});
    case Type::Int16: return read(std::int16_t{});
    case Type::Int32: return read(std::int32_t{});
    case Type::Int64: return read(std::int64_t{});
    case Type::UInt8: return read(std::uint8_t{});
    case Type::UInt16: return read(std::uint16_t{});
    case Type::UInt32: return read(std::uint32_t{});
    case Type::UInt64: return read(std::uint64_t{});
    default: return false;
  }
}

}  // namespace

KeyCode KeyCode::of(std::string_view text) { return code_of(text); }

std::string KeyCode::text() const {
  if (high == kInteger) return std::to_string(static_cast<std::int64_t>(low));
  std::array<char, sizeof low + sizeof high> bytes{};
  std::memcpy(bytes.data(), &low, sizeof low);
  std::memcpy(bytes.data() + sizeof low, &high, sizeof high);
  return {bytes.data(), high >> 24};
}

void KeyBlock::read(const KeyColumns& keys, std::size_t first, std::size_t rows) {
  const KeyColumn& column = keys.front();
  const auto* cells = std::get_if<TextColumn>(&column.values);
  if (keys.size() == 1 && cells != nullptr) {
    for (std::size_t i = 0; i < rows; ++i) {
      texts_[i] = column.is_null(first + i) ? kNullKey : cells->text(first + i);
      codes_[i] = code_of(texts_[i]);
    }
    return;
  }
  if (keys.size() == 1 &&
      read_integers(std::get<Column>(column.values), first, {codes_.data(), rows})) {
    for (std::size_t i = 0; column.validity != nullptr && i < rows; ++i) {
      if (column.is_null(first + i)) codes_[i] = KeyCode::of(kNullKey);
    }
    return;
  }
  std::array<std::size_t, kRows + 1> offsets{};
  spelled_.clear();
  for (std::size_t i = 0; i < rows; ++i) {
    spell(keys, first + i, spelling_of, spelled_);
    offsets[i + 1] = spelled_.size();
  }
  for (std::size_t i = 0; i < rows; ++i) {
    texts_[i] = std::string_view(spelled_).substr(offsets[i], offsets[i + 1] - offsets[i]);
    codes_[i] = KeyCode::of(texts_[i]);
  }
}

std::optional<std::string> respelled_key(const KeyColumns& keys, std::size_t row) {
  for (const KeyColumn& column : keys) {
    const std::optional<Scalar> number = number_at(column, row);
    if (!number || !is_round(*number)) continue;
    std::string text;
    spell(keys, row, other_spelling_of, text);
    return text;
  }
  return std::nullopt;
}

std::vector<std::string> split_key(std::string_view text, std::size_t columns) {
  if (columns == 1) return {std::string(text)};
  std::vector<std::string> cells;
  for (const char* at = text.begin(); at != text.end();) {
    std::size_t size = 0;
    at = std::from_chars(at, text.end(), size).ptr + 1;
    cells.emplace_back(at, size);
    at += size;
  }
  return cells;
}

}  // namespace scanjit::engine
