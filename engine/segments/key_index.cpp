// The public `KeyIndex`. It hashes keys as text, so that those of a CSV file can meet an array's.
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "engine/core/convert.hpp"
#include "engine/segments/key_columns.hpp"

namespace scanjit {
namespace {

/// Saved states hold this spelling, in which 100000.0 is `1e+05`.
template <class Float>
std::string shortest(Float value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value == 0 ? 0 : value).ptr};
}

std::string text_of(const KeyColumn& column, std::size_t row) {
  if (const auto* cells = std::get_if<TextColumn>(&column.values))
    return std::string(cells->text(row));
  if (engine::is_null(column, row)) return "nan";
  const auto& numbers = std::get<Column>(column.values);
  const auto step = numbers.stride() * static_cast<std::ptrdiff_t>(size_of(numbers.type()));
  const Scalar stored(numbers.type(), static_cast<const char*>(numbers.data()) +
                                          static_cast<std::ptrdiff_t>(row) * step);
  if (stored.type() < Type::Float32) return to_string(stored);
  return stored.type() == Type::Float64 ? shortest(stored.as<double>().value())
                                        : shortest(stored.as<float>().value());
}

}  // namespace

struct KeyIndex::Known {
  std::size_t columns = 0;
  std::unordered_map<std::string, std::int64_t> ids;
};

KeyIndex::KeyIndex() = default;
KeyIndex::KeyIndex(KeyIndex&&) noexcept = default;
KeyIndex& KeyIndex::operator=(KeyIndex&&) noexcept = default;
KeyIndex::~KeyIndex() = default;

std::vector<std::int64_t> KeyIndex::add(const KeyColumns& keys) {
  return engine::guarded([&] {
    std::vector<std::int64_t> ids(engine::check_keys(keys));
    if (!known_) known_ = std::make_unique<Known>(Known{keys.size(), {}});
    if (keys.size() != known_->columns) {
      engine::refuse("segments", "the index's keys have {} columns, not {}", known_->columns,
                     keys.size());
    }
    std::string joined;
    for (std::size_t row = 0; row < ids.size(); ++row) {
      joined.clear();
      for (const KeyColumn& column : keys) {
        const std::string text = text_of(column, row);
        // The lengths keep ("ab", "c") apart from ("a", "bc").
        if (keys.size() > 1) joined.append(std::to_string(text.size())) += ':';
        joined += text;
      }
      ids[row] = known_->ids.try_emplace(joined, std::ssize(known_->ids)).first->second;
    }
    return ids;
  });
}

std::size_t KeyIndex::size() const { return known_ ? known_->ids.size() : 0; }

}  // namespace scanjit
