// Dictionary columns. Each chunk may have a dictionary of its own, with nulls or repeats in it, so
// all are laid end to end as one column of entries, and rows are numbered through those.
#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <span>

#include "engine/arrow/chunks.hpp"
#include "engine/core/bitmap.hpp"
#include "engine/core/convert.hpp"
#include "engine/segments/keys.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine::arrow {
namespace {

using Numbers = std::vector<std::int64_t>;

struct Entries {
  Chunks dictionaries;
  std::vector<std::size_t> firsts{};  ///< Of each of the column's chunks.
  Cells cells{};
};

bool share_memory(const ArrowArray& one, const ArrowArray& other) {
  return one.offset == other.offset && one.length == other.length && one.buffers != nullptr &&
         other.buffers != nullptr && one.n_buffers == other.n_buffers &&
         std::equal(one.buffers, one.buffers + std::max<std::int64_t>(one.n_buffers, 0),
                    other.buffers);
}

Entries entries_of(const Chunks& column, std::string_view label) {
  const Format indices = parse_format(column.schema->format);
  if (indices.layout != Layout::Numbers || indices.type >= Type::Float32)
    refuse("arrow", "{} is a dictionary whose indices are {}", label, indices.name);
  if (column.schema->dictionary->dictionary != nullptr)
    refuse("column-type", "{} is a dictionary of dictionaries, which no column can be", label);
  Entries entries{{column.schema->dictionary}};
  const ArrowArray* previous = nullptr;
  for (const Chunk& chunk : column.chunks) {
    const ArrowArray* dictionary = chunk.array->dictionary;
    if (dictionary == nullptr) refuse("arrow", "{} lacks its dictionary", label);
    const bool is_known = previous != nullptr && share_memory(*previous, *dictionary);
    entries.firsts.push_back(is_known ? entries.firsts.back() : entries.dictionaries.size);
    if (!is_known) entries.dictionaries.append(dictionary, 0, dictionary->length);
    previous = dictionary;
  }
  entries.cells = read(entries.dictionaries, label);
  return entries;
}

/// For each row, what `numbers` has for its entry, or `null`.
template <class Number>
[[gnu::flatten]] Array look_up(const Chunks& column, const Entries& entries, const Numbers& numbers,
                               std::int64_t null, std::string_view label) {
  const Cells indices = read(column, label);
  const Keys keys(std::get<Column>(indices.values));
  const Validity validity = indices.validity;
  Array result(type_of<Number>, column.size);
  runtime::host::prefer_huge_pages(static_cast<char*>(result.data()), column.size * sizeof(Number));
  auto* to = static_cast<Number*>(result.data());
  for (std::size_t i = 0, row = 0; i < column.chunks.size(); ++i) {
    const Chunk& chunk = column.chunks[i];
    const auto own = std::span(numbers).subspan(entries.firsts[i], chunk.array->dictionary->length);
    for (const std::size_t end = row + chunk.size; row < end; ++row) {
      const std::uint64_t index = keys.integer(static_cast<std::int64_t>(row));
      const bool is_null = !is_valid(validity, row);
      if (!is_null && index >= own.size())
        refuse("arrow", "row {} of {} is outside its dictionary", row, label);
      to[row] = static_cast<Number>(is_null ? null : own[index]);
    }
  }
  return result;
}

/// The place of each of `count` values in an order that agrees with every dictionary's. Where that
/// leaves a choice, the value that appeared first comes first.
Numbers declared_order(const Entries& entries, const Numbers& ids, std::size_t count,
                       std::string_view label) {
  std::vector<Numbers> followers(count);
  Numbers waits_for(count);
  std::vector<const Chunk*> last_seen(count);
  for (std::size_t entry = 0; const Chunk& dictionary : entries.dictionaries.chunks) {
    std::int64_t before = -1;
    for (const std::size_t end = entry + dictionary.size; entry < end; ++entry) {
      const std::int64_t id = ids[entry];
      if (!is_valid(entries.cells.validity, entry)) continue;
      if (std::exchange(last_seen[id], &dictionary) == &dictionary) continue;
      if (before >= 0) followers[before].push_back(id);
      waits_for[id] += before >= 0 ? 1 : 0;
      before = id;
    }
  }
  std::priority_queue<std::int64_t, Numbers, std::greater<>> ready;
  for (std::int64_t id = 0; id < std::ssize(waits_for); ++id) {
    if (waits_for[id] == 0) ready.push(id);
  }
  Numbers places(count);
  for (std::int64_t place = 0; place < std::ssize(places); ++place) {
    if (ready.empty()) {
      refuse("segments",
             "{} is an ordered dictionary whose chunks disagree on the order; give "
             "them one dictionary",
             label);
    }
    const std::int64_t id = ready.top();
    ready.pop();
    places[id] = place;
    for (const std::int64_t follower : followers[id]) {
      if (--waits_for[follower] == 0) ready.push(follower);
    }
  }
  return places;
}

/// The place of each value among all of them, sorted.
Numbers sorted_order(const KeyColumns& entries, const Numbers& first_entries) {
  const auto ranks = rank_keys(entries).to_vector<std::uint64_t>();
  Numbers ids(first_entries.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(ids, {}, [&](std::int64_t id) { return ranks[first_entries[id]]; });
  Numbers places(ids.size());
  for (std::int64_t place = 0; const std::int64_t id : ids) places[id] = place++;
  return places;
}

}  // namespace

Cells decode_dictionary(const Chunks& column, std::string_view label) {
  const Entries entries = entries_of(column, label);
  Numbers own(entries.dictionaries.size);
  std::iota(own.begin(), own.end(), 0);
  return take(entries.cells, look_up<std::int64_t>(column, entries, own, kNoRow, label));
}

Cells number_dictionary(const Chunks& column, KeyUse use, std::string_view label) {
  const Entries entries = entries_of(column, label);
  const KeyColumns keys = {entries.cells.key(std::string(label))};
  const Groups values = find_groups(keys);
  Numbers numbers = values.ids.to_vector<std::int64_t>();
  const std::int64_t null = std::ssize(values.first_rows);
  if (use == KeyUse::Order) {
    const bool is_ordered = (column.schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
    const Numbers places = is_ordered ? declared_order(entries, numbers, null, label)
                                      : sorted_order(keys, values.first_rows);
    for (std::int64_t& number : numbers) number = places[number];
  }
  for (std::size_t entry = 0; entry < numbers.size(); ++entry) {
    if (!is_valid(entries.cells.validity, entry)) numbers[entry] = null;
  }
  const Array codes = null <= INT32_MAX
                          ? look_up<std::int32_t>(column, entries, numbers, null, label)
                          : look_up<std::int64_t>(column, entries, numbers, null, label);
  return {.values = Column(codes), .memory = {codes}};
}

}  // namespace scanjit::engine::arrow
