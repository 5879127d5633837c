// Combines a table's key columns as the digits of one number, and finds groups and runs from that.
#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/segments/key_columns.hpp"
#include "engine/segments/keys.hpp"
#include "engine/segments/numbering.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit {
namespace {

using Rows = std::vector<std::int64_t>;

/// What codes keep of their keys. `Changes` only tells a row from the one before it.
enum class Keep : std::uint8_t { Changes, Equality, Order };

/// A number for each row that stands for its key, and bounds on them.
struct Codes {
  Codes(Type type, std::size_t rows)
      : memory(type, rows), values(static_cast<std::uint64_t*>(memory.data()), rows) {
    runtime::host::prefer_huge_pages(static_cast<char*>(memory.data()), values.size_bytes());
  }

  Array memory;
  std::span<std::uint64_t> values;
  std::uint64_t least = 0;
  std::uint64_t range = 0;  ///< From the least to the greatest.
};

/// Makes the codes consecutive, by first appearance, and returns the first row with each.
Rows number(Codes& codes) {
  Rows firsts;
  const auto number_with = [&](auto number_of) {
    std::uint64_t previous = 0;
    std::int64_t id = 0;
    for (std::int64_t row = 0; std::uint64_t& code : codes.values) {
      if (row == 0 || code != previous) id = number_of(code);
      if (id == std::ssize(firsts)) firsts.push_back(row);
      previous = std::exchange(code, id);
      ++row;
    }
  };
  // Hashing is the last resort, since with many keys it misses the cache for each.
  if (std::ranges::is_sorted(codes.values)) {
    number_with([&](std::uint64_t) { return std::ssize(firsts); });
  } else if (codes.range < codes.values.size()) {
    Rows ids(codes.range + 1, -1);
    number_with([&](std::uint64_t code) {
      std::int64_t& id = ids[code - codes.least];
      return id < 0 ? id = std::ssize(firsts) : id;
    });
  } else {
    number_with(engine::Numbering());
  }
  codes.least = 0;
  codes.range = std::max<std::size_t>(firsts.size(), 1) - 1;
  return firsts;
}

/// Makes the codes consecutive.
void narrow(Codes& codes, Keep keep) {
  if (keep != Keep::Order) return static_cast<void>(number(codes));
  std::vector<std::pair<std::uint64_t, std::size_t>> sorted;
  sorted.reserve(codes.values.size());
  for (const std::uint64_t code : codes.values) sorted.emplace_back(code, sorted.size());
  std::ranges::sort(sorted, {}, [](const auto& entry) { return entry.first; });
  codes.least = codes.range = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    codes.range += i > 0 && sorted[i].first != sorted[i - 1].first;
    codes.values[sorted[i].second] = codes.range;
  }
}

void read_text(const TextColumn& column, Keep keep, Codes& codes) {
  std::unordered_map<std::string_view, std::uint64_t> known;
  std::string_view previous;
  std::uint64_t id = 0;
  for (std::size_t row = 0; row < column.size; ++row) {
    const std::string_view text = column.text(row);
    if (row == 0 || text != previous)
      id = keep == Keep::Changes ? id + 1 : known.try_emplace(text, known.size()).first->second;
    codes.values[row] = id;
    previous = text;
  }
  codes.least = 0;
  codes.range = keep == Keep::Changes ? id : known.size() - 1;
  if (keep != Keep::Order) return;
  std::vector<std::pair<std::string_view, std::uint64_t>> sorted(known.begin(), known.end());
  std::ranges::sort(sorted);
  std::vector<std::uint64_t> ranks(sorted.size());
  for (std::size_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank].second] = rank;
  for (std::uint64_t& code : codes.values) code = ranks[code];
}

[[gnu::flatten]] void read_numbers(const KeyColumn& column, Codes& codes) {
  const engine::Keys keys(std::get<Column>(column.values));
  const std::uint64_t nan = ~std::uint64_t{0} >> (64 - keys.bits());
  const bool has_nulls = column.validity != nullptr;
  std::uint64_t least = nan;
  std::uint64_t greatest = 0;
  for (std::int64_t row = 0; std::uint64_t& code : codes.values) {
    code = has_nulls && engine::is_null(column, row) ? nan : keys[row];
    least = std::min(least, code);
    greatest = std::max(greatest, code);
    ++row;
  }
  codes.least = least;
  codes.range = greatest - least;
}

/// Appends `digits` to `codes`. Either is narrowed only if 64 bits would not hold both.
void append(Codes& codes, Codes& digits, Keep keep) {
  const auto fit = [&] {
    std::uint64_t product = 0;
    return ~codes.range != 0 && ~digits.range != 0 &&
           !__builtin_mul_overflow(codes.range + 1, digits.range + 1, &product);
  };
  for (int attempt = 0; !fit(); ++attempt) {
    if (attempt == 2) engine::refuse("segments", "the keys have too many values to be combined");
    narrow(codes.range > digits.range ? codes : digits, keep);
  }
  const std::uint64_t base = digits.range + 1;
  const std::uint64_t least = codes.least * base + digits.least;  // It may wrap, as the sums do.
  std::ranges::transform(codes.values, digits.values, codes.values.begin(),
                         [=](auto code, auto digit) { return code * base + digit - least; });
  codes.least = 0;
  codes.range = codes.range * base + digits.range;
}

Codes codes_of(const KeyColumns& keys, Keep keep, Type type = Type::UInt64) {
  const std::size_t rows = engine::check_keys(keys);
  Codes codes(type, rows);
  Codes digits(type, keys.size() > 1 ? rows : 0);
  if (rows == 0) return codes;
  for (const KeyColumn& column : keys) {
    const bool first = &column == &keys.front();
    Codes& read = first ? codes : digits;
    if (const auto* text = std::get_if<TextColumn>(&column.values)) {
      read_text(*text, keep, read);
    } else {
      read_numbers(column, read);
    }
    if (!first) append(codes, digits, keep);
  }
  return codes;
}

}  // namespace

Array combine_keys(const KeyColumns& keys) {
  return engine::guarded([&] { return Array(codes_of(keys, Keep::Equality).memory); });
}

Array rank_keys(const KeyColumns& keys) {
  return engine::guarded([&] { return Array(codes_of(keys, Keep::Order).memory); });
}

Groups find_groups(const KeyColumns& keys) {
  return engine::guarded([&] {
    Codes codes = codes_of(keys, Keep::Equality, Type::Int64);
    return Groups{codes.memory, number(codes)};
  });
}

std::vector<std::int64_t> find_runs(const KeyColumns& keys) {
  return engine::guarded([&] {
    const Codes codes = codes_of(keys, Keep::Changes);
    Rows firsts;
    for (std::int64_t row = 0; row < std::ssize(codes.values); ++row) {
      if (row == 0 || codes.values[row] != codes.values[row - 1]) firsts.push_back(row);
    }
    return firsts;
  });
}

}  // namespace scanjit
