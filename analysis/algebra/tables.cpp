// Tables in nibbles, and the transition monoid, found breadth first so that symbols come first.
#include "analysis/algebra/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/facts/alphabet.hpp"
#include "analysis/ir/build.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Expr nibble_at(Expr word, Expr place) {
  const Expr shift = cast(word->type, place * constant_like(place, 4));
  return cast(Type::U32, word >> shift) & constant_like(place, 15);
}

Expr as_nibbles(const Tuple& entries) {
  Expr word = entries.front()->graph->constant(entries.size() <= 8 ? Type::U32 : Type::U64, 0);
  for (std::size_t i = 0; i < entries.size(); ++i)
    word = word | cast(word->type, entries[i]) << constant_like(word, 4 * i);
  return word;
}

Tuple constants(Graph& graph, const Table& table) {
  Tuple entries;
  for (const std::uint8_t entry : table) entries.push_back(graph.constant(Type::U32, entry));
  return entries;
}

class Numbering {
 public:
  explicit Numbering(const std::vector<Table>& symbols) {
    for (const Table& table : symbols) number_of(table);
  }

  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }

  std::size_t product(std::size_t first, std::size_t then) {
    Table table = tables_[first];
    for (std::uint8_t& entry : table) entry = tables_[then][entry];
    return number_of(table);
  }

  // Adds every product, unless that makes too many.
  bool close(std::size_t most) {
    const std::size_t symbols = tables_.size();
    for (std::size_t first = 0; first < tables_.size(); ++first) {
      if (tables_.size() > most) return false;
      for (std::size_t then = 0; then < symbols; ++then) product(first, then);
    }
    return true;
  }

 private:
  std::size_t number_of(const Table& table) {
    const auto [entry, is_new] = numbers_.try_emplace(table, tables_.size());
    if (is_new) tables_.push_back(table);
    return entry->second;
  }

  std::vector<Table> tables_;
  std::map<Table, std::size_t> numbers_;
};

}  // namespace

RowTable::RowTable(const Machine& machine) : states_(machine.states.size()) {
  Graph& graph = *machine.symbol->graph;
  Tuple rows;
  Tuple entries;
  for (const Table& table : machine.tables) {
    const Tuple next = constants(graph, table);
    rows.push_back(states_ <= kMaxNibbles ? as_nibbles(next)
                                          : graph.constant(Type::U32, entries.size()));
    entries.insert(entries.end(), next.begin(), next.end());
  }
  row_ = relabelled(machine.symbol, [&](std::size_t symbol) { return rows[symbol]; });
  if (states_ > kMaxNibbles) entries_ = graph.make(Op::Array, Type::U32, std::move(entries));
}

RowTable::RowTable(Tuple next) : states_(next.size()) {
  Graph& graph = *next.front()->graph;
  row_ = states_ <= kMaxNibbles ? as_nibbles(next) : graph.constant(Type::U32, 0);
  if (states_ > kMaxNibbles) entries_ = graph.make(Op::Array, Type::U32, std::move(next));
}

Expr RowTable::next(Expr state) const {
  return entries_ ? call(Op::Index, entries_, row_ + state) : nibble_at(row_, state);
}

Monoid nibble_monoid(const RowTable& row, Expr state) {
  Graph& graph = *state->graph;
  const Type word = row.nibbles()->type;
  const Expr map = graph.variable(Role::Map, 0, word);
  const auto followed_by = [&](Expr then) {
    Tuple entries;
    for (std::size_t i = 0; i < row.states(); ++i)
      entries.push_back(nibble_at(then, nibble_at(map, constant_like(state, i))));
    return as_nibbles(entries);
  };
  return {.algebra = fmt::format("a table of {} states, a nibble each", row.states()),
          .fields = {{"next", word}},
          .encode = {row.nibbles()},
          .extend = {followed_by(row.nibbles())},
          .compose = {followed_by(graph.variable(Role::Then, 0, word))},
          .decode = {nibble_at(map, state)}};
}

std::optional<Monoid> numbered_monoid(const Machine& machine, Expr state, std::size_t most_tables) {
  Numbering numbering(machine.tables);
  if (!numbering.close(most_tables)) return std::nullopt;
  Graph& graph = *state->graph;
  const std::size_t size = numbering.tables().size();
  const auto number = [&](std::size_t value) { return graph.constant(Type::U32, value); };
  // The number of `first` and then `then` is at `then * size + first`.
  const auto products = [&](std::size_t thens, Type type) {
    Tuple numbers;
    for (std::size_t at = 0; at < thens * size; ++at)
      numbers.push_back(graph.constant(type, numbering.product(at % size, at / size)));
    return numbers;
  };
  const Expr map = graph.variable(Role::Map, 0, Type::U32);
  const Expr then = graph.variable(Role::Then, 0, Type::U32);
  const Expr row = relabelled(machine.symbol, [&](std::size_t at) { return number(at * size); });
  Tuple every_table;
  for (std::size_t i = 0; i < size; ++i) every_table.push_back(number(i));
  const RowTable table(Machine{machine.states, numbering.tables(), lookup(every_table, map)});
  // Rows read whole words, which take fewer instructions to address and which a CPU can gather.
  return Monoid{
      .algebra = fmt::format("one of {} tables of {} states", size, machine.states.size()),
      .fields = {{"table", Type::U32}},
      .encode = {machine.symbol},
      .extend = {lookup(products(machine.tables.size(), Type::U32), row + map)},
      .compose = {cast(Type::U32, lookup(products(size, Type::U8), then * number(size) + map))},
      .decode = {table.next(state)}};
}

}  // namespace scanjit::analysis
