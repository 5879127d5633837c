// The matrix is the same on every row that applies it, so a map only counts those rows. Its offset
// is where they take a zero state, which the step itself advances.
#include "analysis/families/gf2.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "analysis/algebra/bit_tables.hpp"
#include "analysis/algebra/reset.hpp"
#include "analysis/facts/bit_flow.hpp"
#include "analysis/facts/guards.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The image of each bit.
using BitMatrix = std::vector<std::uint64_t>;

std::uint64_t image(const BitMatrix& matrix, std::uint64_t vector) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < matrix.size(); ++i) sum ^= (vector >> i & 1) * matrix[i];
  return sum;
}

// The operand of `Op::Gf2Power`.
Expr powers_of(const BitFlow& flow, Graph& graph, Type word) {
  constexpr int kPowers = std::bit_width(unsigned{kMaxMapRows} - 1);
  BitMatrix matrix(flow.sources.size());
  for (std::size_t to = 0; to < matrix.size(); ++to) {
    for (std::size_t from = 0; from < matrix.size(); ++from) {
      matrix[from] |= (flow.sources[to] >> from & 1) << to;
    }
  }
  Tuple table;
  for (int power = 0; power < kPowers; ++power) {
    for (int place = 0; place < bits_of(word); place += 4) {
      for (std::uint64_t nibble = 0; nibble < 16; ++nibble) {
        table.push_back(graph.constant(word, image(matrix, nibble << place)));
      }
    }
    BitMatrix square;
    for (const std::uint64_t column : matrix) square.push_back(image(matrix, column));
    matrix = std::move(square);
  }
  return graph.make(Op::Array, word, std::move(table));
}

Expr pack(const Tuple& state, Type word) {
  Expr vector = state.front()->graph->constant(word, 0);
  int place = 0;
  for (const Expr value : state) {
    const Expr bits = cast(word, cast(integer_type(size_of(value->type), false), value));
    vector = vector | bits << constant_like(vector, place);
    place += bits_of(value->type);
  }
  return vector;
}

Tuple unpack(Expr vector, const Tuple& like) {
  Tuple state;
  int place = 0;
  for (const Expr variable : like) {
    const Expr bits = vector >> constant_like(vector, place);
    const Type type = variable->type;
    state.push_back(cast(type, type == Type::Bool ? bits & constant_like(bits, 1) : bits));
    place += bits_of(type);
  }
  return state;
}

// The parameter that alone keeps a step from being linear, as a polynomial does.
Decline blame_parameter(const Component& component) {
  const Operator& op = component.op();
  const std::vector<int> read = variables_read(component.step(), Role::Parameter);
  if (read.size() != 1) return {};
  const Parameter& parameter = op.parameters[read.front()];
  if (!parameter.default_value) return {};
  const Expr value = component.graph().constant(*parameter.default_value);
  const std::optional<BitFlow> flow = trace_bits(component.with_step(substitute(
      component.step(), [&](Expr node) { return node->is(Role::Parameter) ? value : Expr(); })));
  if (!flow || !flow->linear) return {};
  return {fmt::format("the update of {} mixes bits in a way that depends on the parameter `{}`; "
                      "declare that `constexpr`, and it can be scanned",
                      component.names(), parameter.name),
          component.step().front()->span, true};
}

}  // namespace

Match match_gf2(const Component& component) {
  const Tuple& state = component.state();
  if (is_float(state.front()->type)) return Decline{};
  const Reset reset = split_reset(component);
  const Guarded guarded = split_guards(reset.rest);
  const std::optional<BitFlow> flow = trace_bits(guarded.step);
  if (!flow) return Decline{};
  if (!flow->linear) return blame_parameter(guarded.step);

  Graph& graph = component.graph();
  const auto bytes = std::bit_ceil((flow->sources.size() + 7) / 8);
  const Type word = integer_type(static_cast<int>(bytes), false);
  const Expr powers = powers_of(*flow, graph, word);
  const auto rows = [&](Role map) { return graph.variable(map, 0, Type::U32); };
  const auto offset = [&](Role map) { return graph.variable(map, 1, word); };
  const auto apply = [&](Role map, Expr vector) {
    return call(Op::Gf2Power, powers, vector, rows(map)) ^ offset(map);
  };
  const Expr by_tables = step_by_tables(guarded.step);
  const Component quickest =
      by_tables ? reset.rest.with_step(select_each(guarded.when, {by_tables}, state)) : reset.rest;
  const auto advance = [&](Expr vector) {
    return pack(step_from(quickest, unpack(vector, state)), word);
  };
  const Expr counts = cast(Type::U32, guarded.when);
  Monoid monoid{
      .family = "affine",
      .algebra = fmt::format("over GF(2), by powers of a {0} x {0} matrix", flow->sources.size()),
      .fields = {{"rows", Type::U32}, {"offset", word}},
      .encode = {counts, advance(graph.constant(word, 0))},
      .extend = {rows(Role::Map) + counts, advance(offset(Role::Map))},
      .compose = {rows(Role::Map) + rows(Role::Then), apply(Role::Then, offset(Role::Map))},
      .decode = unpack(apply(Role::Map, pack(state, word)), state),
      .fidelity = Monoid::Fidelity::Exact};
  if (reset.happens()) {
    monoid = with_reset(
        std::move(monoid), reset,
        {.store = {Expr(), pack(reset.fresh, word)}, .load = unpack(offset(Role::Map), state)});
  }
  if (by_tables) {
    monoid.shortcut =
        reset.happens() ? select_each(reset.when, reset.fresh, quickest.step()) : quickest.step();
  }
  return monoid;
}

}  // namespace scanjit::analysis
