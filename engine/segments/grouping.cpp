// Combines a table's key columns as the digits of one number, and finds groups and runs from that.
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/segments/key_columns.hpp"
#include "engine/segments/keys.hpp"
#include "engine/segments/numbering.hpp"
#include "engine/segments/text_numbering.hpp"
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

void read_text(const KeyColumn& column, Keep keep, Codes& codes) {
  const auto& cells = std::get<TextColumn>(column.values);
  engine::TextNumbering known;
  std::string_view previous;
  std::uint64_t changes = 0;
  for (std::size_t row = 0; row < cells.size; ++row) {
    const std::string_view text = column.is_null(row) ? "" : cells.text(row);
    if (keep == Keep::Changes) changes += text != std::exchange(previous, text);
    codes.values[row] = keep == Keep::Changes ? changes : known(text);
  }
  const std::span texts = known.texts();
  codes.least = 0;
  codes.range = keep == Keep::Changes ? changes : texts.size() - 1;
  if (keep != Keep::Order) return;
  std::vector<std::uint64_t> sorted(texts.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](std::uint64_t code) { return texts[code]; });
  std::vector<std::uint64_t> ranks(sorted.size());
  for (std::size_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = rank;
  for (std::uint64_t& code : codes.values) code = ranks[code];
}

[[gnu::flatten]] void read_numbers(const Column& column, Codes& codes) {
  const engine::Keys keys(column);
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t greatest = 0;
  for (std::int64_t row = 0; std::uint64_t& code : codes.values) {
    code = keys[row++];
    least = std::min(least, code);
    greatest = std::max(greatest, code);
  }
  codes.least = least;
  codes.range = greatest - least;
}

/// Gives the nulls a code of their own, after all the others.
void set_nulls_apart(const KeyColumn& column, Keep keep, Codes& codes) {
  if (~(codes.least + codes.range) == 0) narrow(codes, keep);
  const std::uint64_t null = codes.least + ++codes.range;
  for (std::size_t row = 0; std::uint64_t& code : codes.values)
    code = column.is_null(row++) ? null : code;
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
    if (const auto* numbers = std::get_if<Column>(&column.values)) {
      read_numbers(*numbers, read);
    } else {
      read_text(column, keep, read);
    }
    if (column.validity != nullptr) set_nulls_apart(column, keep, read);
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
