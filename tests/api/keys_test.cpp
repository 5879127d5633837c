// Grouping, ranking and indexing keys, held against maps and sorts of the rows themselves.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <tuple>

#include "scanjit/scanjit.hpp"
#include "tests/support/catch.hpp"

namespace scanjit {
namespace {

using Ids = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

KeyColumn text_key(const Texts& cells) {
  return {TextColumn{cells.size(), [&](std::size_t row) { return std::string_view(cells[row]); }}};
}

template <class Work>
std::string refusal_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.code() + ": " + error.diagnostics().front().message;
  }
  return "none";
}

TEST_CASE("keys of several columns group, run and sort as their rows do") {
  // Narrow values are digits as they are, and wide ones overflow 64 bits together.
  const std::uint64_t scale = GENERATE(1ULL, 1ULL << 40, 0x5555'5555'5555'5555ULL);
  const bool sorted = GENERATE(false, true);
  std::mt19937_64 random(scale);
  std::vector<std::tuple<std::int64_t, std::string, std::uint64_t, double>> rows(2000);
  for (auto& row : rows) {
    row = {static_cast<std::int64_t>((random() % 3 - 1) * scale),
           std::string(random() % 3, "a\xe9"[random() % 2]), random() % 4 * scale,
           scale == 1 ? 0.5 : static_cast<double>(random() % 3) - 1};
  }
  if (sorted) std::ranges::sort(rows);

  Ids signs;
  Texts names;
  std::vector<std::uint64_t> sizes;
  std::vector<double> reals;
  std::map<decltype(rows)::value_type, std::int64_t> known;
  Ids ids;
  Ids firsts;
  Ids heads;
  for (std::int64_t row = 0; const auto& key : rows) {
    signs.push_back(std::get<0>(key));
    names.push_back(std::get<1>(key));
    sizes.push_back(std::get<2>(key));
    reals.push_back(std::get<3>(key));
    const auto [entry, is_new] = known.try_emplace(key, std::ssize(known));
    if (is_new) firsts.push_back(row);
    if (row == 0 || ids.back() != entry->second) heads.push_back(row);
    ids.push_back(entry->second);
    ++row;
  }

  const KeyColumns keys = {{Column(signs)}, text_key(names), {Column(sizes)}, {Column(reals)}};
  const Groups groups = find_groups(keys);
  CHECK(groups.ids.to_vector<std::int64_t>() == ids);
  CHECK(groups.first_rows == firsts);
  CHECK(find_runs(keys) == heads);
  CHECK(KeyIndex().add(keys) == ids);
  const Array combined = combine_keys(keys);
  CHECK(find_groups({{Column(combined)}}).ids.to_vector<std::int64_t>() == ids);
  const auto ranks = rank_keys(keys).to_vector<std::uint64_t>();
  int wrong = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const std::int64_t other : firsts)
      wrong += (ranks[row] <=> ranks[other]) != (rows[row] <=> rows[other]);
  }
  CHECK(wrong == 0);
}

TEST_CASE("nulls are one group, apart from NaN, and come last") {
  const std::uint8_t validity[] = {0b1000'0000, 0b0001'0001};  // From bit 7, rows 2 to 4 are null.
  const std::vector<double> reals = {0.0, -NAN, 5, 0.0, NAN, -0.0};
  const Ids counts = {INT64_MIN, INT64_MAX, 5, INT64_MIN, INT64_MAX, INT64_MIN};
  const Texts cells = {"", "b", "", "c", "b", ""};
  for (KeyColumn key : {KeyColumn{Column(reals)}, KeyColumn{Column(counts)}, text_key(cells)}) {
    key.validity = validity;
    key.validity_offset = 7;
    CHECK(find_groups({key}).ids.to_vector<std::int64_t>() == Ids{0, 1, 2, 2, 2, 0});
    CHECK(find_groups({key, key}).first_rows == Ids{0, 1, 2});
    CHECK(find_runs({key}) == Ids{0, 1, 2, 5});
    const auto ranks = rank_keys({key}).to_vector<std::uint64_t>();
    CHECK(ranks[0] < ranks[1]);
    CHECK(ranks[1] < ranks[2]);
    CHECK(ranks[2] == ranks[4]);
  }
}

TEST_CASE("texts of any length are told apart by each byte") {
  Texts cells;
  for (std::size_t size = 0; size < 20; ++size) {
    cells.emplace_back(size, '\0');
    for (std::size_t at = 0; at < size; ++at) cells.emplace_back(size, '\0')[at] = '\xff';
  }
  const std::size_t distinct = cells.size();
  for (std::size_t i = 0; i < distinct; ++i) cells.push_back(cells[i]);
  const Groups groups = find_groups({text_key(cells)});
  CHECK(groups.first_rows.size() == distinct);
  CHECK(groups.first_rows.back() == std::ssize(groups.first_rows) - 1);
}

TEST_CASE("an index numbers keys over tables of different types") {
  KeyIndex index;
  const Texts saved = {"7", "007", "0.1", "1e+05"};
  CHECK(index.add({text_key(saved)}) == Ids{0, 1, 2, 3});
  const std::vector<float> reals = {1e5F, 2, 0.1F, 7};
  CHECK(index.add({{Column(reals)}}) == Ids{3, 4, 2, 0});
  const std::vector<std::int8_t> small = {2, 0, 7};
  CHECK(index.add({{Column(&small.back(), 2, -2)}}) == Ids{0, 4});
  CHECK(refusal_of([&] { index.add({{Column(small)}, {Column(small)}}); }) ==
        "segments: the index's keys have 1 columns, not 2");
  CHECK(index.size() == 5);

  const Texts left = {"ab", "a"};
  const Texts right = {"c", "bc"};
  CHECK(KeyIndex().add({text_key(left), text_key(right)}) == Ids{0, 1});
}

TEST_CASE("keys may have no rows, but not be unreadable") {
  CHECK(find_groups({{TextColumn{}}, {Column()}}).first_rows.empty());
  const Ids two(2);
  CHECK(refusal_of([] { combine_keys({}); }).starts_with("segments"));
  CHECK(refusal_of([&] { rank_keys({{Column(two)}, {Column()}}); }).starts_with("column-length"));
  CHECK(refusal_of([] { find_runs({{TextColumn{1}}}); }).starts_with("column-address"));
  CHECK(refusal_of([] {
          find_groups({{Column(Type::Int8, nullptr, 1)}});
        }).starts_with("column-address"));
}

}  // namespace
}  // namespace scanjit
