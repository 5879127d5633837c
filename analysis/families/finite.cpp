// A map is a transition table in one word: nibble `i` is the number of the state that state `i`
// leads to. Where rows can only ever make a few tables, a map is just the number of one.
#include "analysis/families/finite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "analysis/algebra/tables.hpp"
#include "analysis/facts/cases.hpp"
#include "analysis/facts/reachable.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxStates = 16;
// The search goes on this far, to tell a machine that is too large from a step of another kind.
constexpr std::size_t kMaxCountedStates = 48;
// A row's table has a copy of the step for each state.
constexpr std::size_t kMaxStepNodes = 1'000;
// A decision tree that takes longer than this to find is no smaller than those copies.
constexpr std::size_t kTreeBudget = 4'000;
// With fewer states, moving the nibbles costs no more than looking a product up.
constexpr std::size_t kFewestStatesToNumber = 4;
// A few selects cost less than a load.
constexpr std::size_t kSmallTree = 16;

// The nodes that cost an instruction.
std::ptrdiff_t operations_in(const Tuple& roots) {
  return std::ranges::count_if(post_order(roots),
                               [](Expr node) { return !node->operands.empty(); });
}

Expr bits_of_value(Expr value) {
  return is_float(value->type) ? bitcast(integer_type(size_of(value->type), false), value) : value;
}

class Machine {
 public:
  Machine(const Component& component, std::vector<Values> states)
      : component_(&component),
        states_(std::move(states)),
        word_(states_.size() <= 8 ? Type::U32 : Type::U64),
        is_own_number_(component.size() == 1 && !is_float(states_.back()[0].type) &&
                       states_.back()[0].bits + 1 == states_.size()) {}

  [[nodiscard]] Monoid monoid(Monoid::Fidelity fidelity) const {
    const Expr row = table_of_row();
    Monoid monoid = in_nibbles(row);
    if (states_.size() >= kFewestStatesToNumber) {
      if (const auto numbered = number_tables(row, states_.size())) monoid = in_numbers(*numbered);
    }
    monoid.fidelity = fidelity;
    // A row's table is the step itself where it was made by trying every byte.
    const Expr byte = only_byte(*component_);
    if (row->op == Op::Index && byte && !byte->is(Role::Parameter) && holds_every_state() &&
        operations_in(after(row)) < operations_in(component_->step())) {
      monoid.shortcut = after(row);
    }
    return monoid;
  }

 private:
  [[nodiscard]] Monoid in_nibbles(Expr row) const {
    const Expr map = component_->graph().variable(Role::Map, 0, word_);
    return {.family = "finite",
            .algebra = fmt::format("a table of {} states, a nibble each", states_.size()),
            .fields = {{"next", word_}},
            .encode = {row},
            .extend = {compose(map, row)},
            .compose = {compose(map, component_->graph().variable(Role::Then, 0, word_))},
            .decode = after(map)};
  }

  [[nodiscard]] Monoid in_numbers(const NumberedTables& numbered) const {
    const Expr map = component_->graph().variable(Role::Map, 0, Type::U32);
    return {
        .family = "finite",
        .algebra = fmt::format("one of {} tables of {} states, a nibble each",
                               numbered.tables.size(), states_.size()),
        .fields = {{"table", Type::U32}},
        .encode = {numbered.of_row},
        .extend = {numbered.compose(map, numbered.of_row)},
        .compose = {numbered.compose(map, component_->graph().variable(Role::Then, 0, Type::U32))},
        .decode = after(lookup(numbered.tables, map))};
  }

  // The state that `table` leads to.
  [[nodiscard]] Tuple after(Expr table) const {
    return state_of(entry(table, number_of(component_->state())));
  }

  // Whether no segment that starts from `init` can leave the set.
  [[nodiscard]] bool holds_every_state() const {
    const Operator& op = component_->op();
    Values start;
    for (const Expr variable : component_->state()) {
      const Expr value = op.init[variable->variable.index];
      if (op.first || !value->is_constant()) return false;
      start.push_back(value->value);
    }
    return std::ranges::find(states_, start) != states_.end();
  }

  [[nodiscard]] Expr word(std::uint64_t value) const {
    return component_->graph().constant(word_, value);
  }
  [[nodiscard]] Expr entry(Expr table, Expr number) const {
    return table >> number * word(4) & word(15);
  }
  template <class Entry>
  [[nodiscard]] Expr table_of(Entry entry_for) const {
    Expr table = word(0);
    for (std::size_t i = 0; i < states_.size(); ++i) table = table | entry_for(i) << word(4 * i);
    return table;
  }
  [[nodiscard]] Expr compose(Expr first, Expr then) const {
    return table_of([&](std::size_t i) { return entry(then, entry(first, word(i))); });
  }

  // A state outside the set gets some number or other, and the seam check notices.
  [[nodiscard]] Expr number_of(const Tuple& state) const {
    if (is_own_number_) return cast(word_, state[0]);
    Expr number = word(0);
    for (std::size_t i = 1; i < states_.size(); ++i) {
      Expr same = component_->graph().constant(Value::of(true));
      for (std::size_t k = 0; k < state.size(); ++k) {
        const Expr value = component_->graph().constant(states_[i][k]);
        same =
            same & (value->type == Type::Bool ? state[k] ^ ~value
                                              : eq(bits_of_value(state[k]), bits_of_value(value)));
      }
      number = select(same, word(i), number);
    }
    return number;
  }
  [[nodiscard]] std::uint64_t number_of(std::span<const Value> state) const {
    const auto found = std::ranges::find_if(
        states_, [&](const Values& each) { return std::ranges::equal(each, state); });
    return found == states_.end() ? 0 : found - states_.begin();
  }

  [[nodiscard]] Tuple state_of(Expr number) const {
    if (is_own_number_) return {cast(states_[0][0].type, number)};
    Tuple state;
    for (std::size_t k = 0; k < component_->size(); ++k) {
      Tuple values;
      for (const Values& each : states_) values.push_back(component_->graph().constant(each[k]));
      state.push_back(lookup(values, number));
    }
    return state;
  }

  // The cheapest of: a constant for each byte, a tree with constants for leaves, and the step
  // from each state.
  [[nodiscard]] Expr table_of_row() const {
    const std::size_t size = component_->size();
    Tuple steps;
    for (const Values& state : states_) {
      std::ranges::copy(step_from(*component_, state), std::back_inserter(steps));
    }
    const auto constant_table = [&](const Values& next) {
      std::uint64_t table = 0;
      for (std::size_t i = 0; i < states_.size(); ++i) {
        table |= number_of(std::span(next).subspan(i * size, size)) << 4 * i;
      }
      return word(table);
    };
    const Expr tree = CaseSplitter(constant_table, kTreeBudget).split(steps);
    const Expr byte = only_byte(*component_);
    if (byte && (!tree || post_order(Tuple{tree}).size() > kSmallTree)) {
      Tuple tables;
      for (const Values& next : tabulate(component_->op(), steps, byte)) {
        tables.push_back(constant_table(next));
      }
      return lookup(tables, cast(Type::U8, byte));
    }
    const Expr copies = table_of([&](std::size_t i) {
      const auto next = std::span(steps).subspan(i * size, size);
      return number_of(Tuple(next.begin(), next.end()));
    });
    return tree && post_order(Tuple{tree}).size() <= post_order(Tuple{copies}).size() ? tree
                                                                                      : copies;
  }

  const Component* component_;
  std::vector<Values> states_;
  Type word_;
  bool is_own_number_;  // Whether the states are the integers from 0.
};

std::vector<Values> all_states_of_bools(std::size_t count) {
  std::vector<Values> states(std::size_t{1} << count);
  for (std::size_t i = 0; i < states.size(); ++i) {
    for (std::size_t k = 0; k < count; ++k) states[i].push_back(Value::of((i >> k & 1) != 0));
  }
  return states;
}

}  // namespace

Match match_finite(const Component& component) {
  if (component.dependents().size() > kMaxStepNodes) return Decline{};
  // A table over all that the types can hold is right from any initial state.
  const bool bools =
      std::ranges::all_of(component.state(), [](Expr each) { return each->type == Type::Bool; });
  if (bools && component.size() <= 4) {
    return Machine(component, all_states_of_bools(component.size()))
        .monoid(Monoid::Fidelity::Exact);
  }

  std::vector<Values> states = reachable_states(component, kMaxCountedStates);
  // A start that no row moves is a placeholder, such as a generator's seed: runs bring their own.
  if (states.size() <= 1) return Decline{};
  if (states.size() > kMaxStates) {
    return Decline{fmt::format("the update of {} is a state machine with up to {} states, and a "
                               "table of more than {} costs more than it saves",
                               component.names(), states.size(), kMaxStates),
                   component.step().front()->span, true};
  }
  return Machine(component, std::move(states)).monoid(Monoid::Fidelity::Checked);
}

}  // namespace scanjit::analysis
