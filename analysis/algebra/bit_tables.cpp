// The image of a word is the exclusive or of the images of its bytes. Bytes that only move need no
// table.
#include "analysis/algebra/bit_tables.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "analysis/facts/bit_flow.hpp"
#include "analysis/facts/effort.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxNodes = 400;

// `function` reads the component's variable alone, and is applied to `argument`.
Expr tabulated(const Component& function, Expr argument) {
  const Expr variable = function.state().front();
  const Interpreter interpreter(function.step());
  Values state(variable->variable.index + 1);
  const auto at = [&](std::uint64_t bits) {
    state.back() = {variable->type, bits};
    return interpreter({{Role::State, state}}).front().bits;
  };
  const Expr word = cast(integer_type(size_of(variable->type), false), argument);
  const auto number = [&](auto value) { return constant_like(word, value); };
  const std::uint64_t origin = at(0);
  Expr image = number(origin);
  std::map<int, std::uint64_t> masks_by_shift;
  for (int place = 0; place < bits_of(word->type); place += 8) {
    const int to = std::countr_zero(at(1ULL << place) ^ origin);
    bool only_moves = to <= bits_of(word->type) - 8;
    Tuple table;
    for (std::uint64_t byte = 0; byte < 256; ++byte) {
      table.push_back(number(at(byte << place) ^ origin));
      only_moves = only_moves && table.back()->value.bits == byte << to;
    }
    if (only_moves) {
      masks_by_shift[to - place] |= 255ULL << place;
    } else {
      image = image ^ lookup(table, word >> number(place) & number(255));
    }
  }
  for (const auto& [shift, mask] : masks_by_shift) {
    const Expr bits = word & number(mask);
    image = image ^ (shift < 0 ? bits >> number(-shift) : bits << number(shift));
  }
  return cast(variable->type, image);
}

}  // namespace

Expr step_by_tables(const Component& component) {
  const Expr variable = component.state().front();
  if (component.size() > 1 || !is_integer(variable->type) ||
      component.dependents().size() > kMaxNodes) {
    return {};
  }
  for (const Expr argument : component.dependents()) {
    const Tuple rest = post_order(component.step(), [&](Expr node) { return node == argument; });
    if (argument->type != variable->type ||
        std::ranges::any_of(rest, [](Expr node) { return node->op == Op::Variable; })) {
      continue;
    }
    const Component function = component.with_step(substitute(
        component.step(), [&](Expr node) { return node == argument ? variable : Expr(); }));
    const std::optional<BitFlow> flow = trace_bits(function);
    if (!flow || !flow->linear) continue;
    const Expr step = tabulated(function, argument);
    return effort_of({step}) < effort_of(component.step()) ? step : Expr();
  }
  return {};
}

}  // namespace scanjit::analysis
