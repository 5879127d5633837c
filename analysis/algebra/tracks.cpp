// Each track is a field of its own, so that a row costs it one step and no packing.
#include "analysis/algebra/tracks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "analysis/ir/build.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Up to this many, choosing among words is quicker than putting them in memory.
constexpr std::size_t kMostSelectedWords = 4;

// A machine with no symbols is followed from before the first row, as if that did nothing.
std::vector<Table> first_tables(const Machine& machine) {
  if (machine.symbol) return machine.tables;
  Table identity(machine.states.size());
  std::iota(identity.begin(), identity.end(), 0);
  return {identity};
}

Table sinks_of(const Machine& machine) {
  Table sinks;
  for (std::size_t state = 0; machine.symbol && state < machine.states.size(); ++state) {
    if (std::ranges::all_of(machine.tables, [&](const Table& to) { return to[state] == state; }))
      sinks.push_back(state);
  }
  return sinks;
}

// The states that a table leads to, without the sinks.
Table tracks_of(Table table, const Table& sinks) {
  std::ranges::sort(table);
  table.erase(std::ranges::unique(table).begin(), table.end());
  std::erase_if(table, [&](std::uint8_t state) { return std::ranges::count(sinks, state) > 0; });
  return table;
}

// Bytes in words, of which any one can be picked.
class Bytes {
 public:
  explicit Bytes(const Tuple& bytes) {
    const Type type = bytes.size() <= 4 ? Type::U32 : Type::U64;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const Expr byte = cast(type, bytes[i]);
      if (i % 8 == 0) words_.push_back(constant_like(byte, 0));
      words_.back() = words_.back() | byte << constant_like(byte, i % 8 * 8);
    }
  }

  [[nodiscard]] Expr at(Expr place) const {
    const auto number = [&](std::size_t value) { return constant_like(place, value); };
    Expr word = words_.front();
    if (words_.size() > kMostSelectedWords) {
      word = lookup(words_, place >> number(3));
    } else {
      for (std::size_t i = 1; i < words_.size(); ++i)
        word = select(lt(place, number(8 * i)), word, words_[i]);
    }
    return cast(Type::U8, word >> cast(word->type, place * number(8)));
  }

 private:
  Tuple words_;
};

}  // namespace

std::size_t count_tracks(const Machine& machine) {
  const Table sinks = sinks_of(machine);
  std::size_t most = 1;
  for (const Table& table : first_tables(machine))
    most = std::max(most, tracks_of(table, sinks).size());
  return most;
}

Monoid track_monoid(const Machine& machine, const RowTable& row, Expr state) {
  Graph& graph = *state->graph;
  const auto byte = [&](std::size_t value) { return graph.constant(Type::U8, value); };
  const auto field = [&](Role role, std::size_t index) {
    return graph.variable(role, static_cast<int>(index), Type::U8);
  };
  const std::size_t count = count_tracks(machine);
  const Table sinks = sinks_of(machine);

  // By first symbol: where each track starts, and which track or sink each state goes to.
  std::vector<Tuple> starts(count);
  Tuple places;
  for (const Table& table : first_tables(machine)) {
    Table ends = tracks_of(table, sinks);
    ends.resize(count, table.front());
    for (std::size_t i = 0; i < count; ++i) starts[i].push_back(byte(ends[i]));
    ends.insert(ends.end(), sinks.begin(), sinks.end());
    for (const std::uint8_t next : table)
      places.push_back(byte(std::ranges::find(ends, next) - ends.begin()));
  }
  const Expr places_by_symbol = graph.make(Op::Array, Type::U8, places);
  const auto applier = [&](Role map) {
    Tuple ends;
    for (std::size_t i = 0; i < count; ++i) ends.push_back(field(map, 1 + i));
    for (const std::uint8_t sink : sinks) ends.push_back(byte(sink));
    const Expr first = cast(Type::U32, field(map, 0)) * constant_like(state, row.states());
    return [=, bytes = Bytes(ends)](Expr from) {
      return bytes.at(cast(Type::U32, call(Op::Index, places_by_symbol, first + from)));
    };
  };
  const auto advanced = [&](Expr track) {
    return cast(Type::U8, row.next(cast(Type::U32, track)));
  };

  Monoid monoid{.algebra = fmt::format("{} states, of which a map follows {}", row.states(), count),
                .fields = {{"first", Type::U8}},
                .encode = {machine.symbol ? cast(Type::U8, machine.symbol) : byte(0)},
                .extend = {field(Role::Map, 0)},
                .compose = {field(Role::Map, 0)},
                .decode = {cast(Type::U32, applier(Role::Map)(state))}};
  const auto then = applier(Role::Then);
  for (std::size_t i = 0; i < count; ++i) {
    const Expr track = field(Role::Map, add_field(monoid, fmt::format("track_{}", i), Type::U8));
    monoid.encode.push_back(machine.symbol ? lookup(starts[i], machine.symbol)
                                           : advanced(starts[i].front()));
    monoid.extend.push_back(advanced(track));
    monoid.compose.push_back(then(cast(Type::U32, track)));
  }
  return monoid;
}

}  // namespace scanjit::analysis
