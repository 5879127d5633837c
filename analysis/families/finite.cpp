// Numbers a machine's states, and takes the cheapest form of map that its size allows.
#include "analysis/families/finite.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "analysis/algebra/tracks.hpp"
#include "analysis/facts/effort.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The search tries the step from each state.
constexpr std::size_t kMaxStepNodes = 1'000;
// With fewer states, moving the nibbles costs no more than looking a product up.
constexpr std::size_t kFewestStatesToNumber = 4;
// Products take the square of the number of tables in bytes, which is worth more for many tracks.
constexpr std::size_t kMaxTables = 64;
constexpr std::size_t kMaxTablesForManyTracks = 128;
constexpr std::size_t kManyTracks = 8;
// Every chunk reads this many rows again, which is still less than a map for each of its own.
constexpr int kMaxMemory = 24;
// The entries of a table from a state's variables to its number.
constexpr long double kMaxKeys = 4'096;

Expr bits_of_value(Expr value) {
  return is_float(value->type) ? bitcast(integer_type(size_of(value->type), false), value) : value;
}

// Between the values of a machine's variables and the numbers of its states. A state outside the
// set gets some number or other, and the seam check notices.
class Numbers {
 public:
  Numbers(Graph& graph, const std::vector<Values>& states) : graph_(&graph), states_(&states) {
    const Value last = states.back()[0];
    are_own_ = states[0].size() == 1 && !is_float(last.type) && last.bits + 1 == states.size();
  }

  [[nodiscard]] Expr number_of(const Tuple& state) const {
    if (are_own_) return cast(Type::U32, state[0]);
    const Expr looked_up = states_->size() > kMaxNibbles / 2 ? by_table(state) : Expr();
    return looked_up ? looked_up : by_comparing(state);
  }

  [[nodiscard]] Tuple state_of(Expr number) const {
    if (are_own_) return {cast(states_->front()[0].type, number)};
    Tuple state;
    for (std::size_t k = 0; k < states_->front().size(); ++k) {
      Tuple values;
      for (const Values& each : *states_) values.push_back(graph_->constant(each[k]));
      state.push_back(lookup(values, number));
    }
    return state;
  }

 private:
  [[nodiscard]] Expr word(std::size_t value) const { return graph_->constant(Type::U32, value); }

  [[nodiscard]] Expr by_comparing(const Tuple& state) const {
    Expr number = word(0);
    for (std::size_t i = 1; i < states_->size(); ++i) {
      Expr same = graph_->constant(Value::of(true));
      for (std::size_t k = 0; k < state.size(); ++k) {
        const Expr value = graph_->constant((*states_)[i][k]);
        same =
            same & (value->type == Type::Bool ? state[k] ^ ~value
                                              : eq(bits_of_value(state[k]), bits_of_value(value)));
      }
      number = select(same, word(i), number);
    }
    return number;
  }

  // The variables are the digits of a key. Null if they range too widely.
  [[nodiscard]] Expr by_table(const Tuple& state) const {
    Expr key = word(0);
    std::vector<std::size_t> keys(states_->size());
    std::size_t count = 1;
    for (std::size_t k = 0; k < state.size(); ++k) {
      if (is_float(state[k]->type)) return {};
      const auto digit = [&](const Values& each) { return Interval::of(each[k]).low; };
      const auto [least, most] = std::ranges::minmax(*states_, {}, digit);
      const long double base = digit(most) - digit(least) + 1;
      if (base * count > kMaxKeys) return {};
      const Expr lowest = cast(Type::U32, graph_->constant(least[k]));
      key = key + (cast(Type::U32, state[k]) - lowest) * word(count);
      for (std::size_t i = 0; i < keys.size(); ++i)
        keys[i] += static_cast<std::size_t>(digit((*states_)[i]) - digit(least)) * count;
      count *= static_cast<std::size_t>(base);
    }
    Tuple numbers(count, graph_->constant(Type::U8, 0));
    for (std::size_t i = 0; i < keys.size(); ++i) numbers[keys[i]] = graph_->constant(Type::U8, i);
    return cast(Type::U32, lookup(numbers, key));
  }

  Graph* graph_;
  const std::vector<Values>* states_;
  bool are_own_;  // Whether the states are the integers from 0.
};

// By symbols, or by a copy of the step for each state, whichever takes less.
RowTable table_of_row(const Component& component, const Machine& machine, const Numbers& numbers) {
  if (machine.symbol && machine.states.size() > kMaxNibbles) return RowTable(machine);
  Tuple next;
  for (const Values& state : machine.states)
    next.push_back(numbers.number_of(step_from(component, state)));
  const RowTable copies(std::move(next));
  if (!machine.symbol) return copies;
  const RowTable by_symbol(machine);
  return effort_of({by_symbol.nibbles()}) <= effort_of({copies.nibbles()}) ? by_symbol : copies;
}

Monoid cheapest_maps(const Machine& machine, const RowTable& row, Expr state) {
  if (row.states() < kFewestStatesToNumber) return nibble_monoid(row, state);
  const std::size_t tracks = count_tracks(machine);
  if (machine.symbol) {
    const std::size_t most = tracks > kManyTracks ? kMaxTablesForManyTracks : kMaxTables;
    if (auto numbered = numbered_monoid(machine, state, most)) return std::move(*numbered);
  }
  const bool follows_all = row.nibbles() && tracks == row.states();
  return follows_all ? nibble_monoid(row, state) : track_monoid(machine, row, state);
}

bool holds(const Machine& machine, const Values& state) {
  return std::ranges::find(machine.states, state) != machine.states.end();
}

// Whether no segment that starts from `init` can leave the set.
bool holds_init(const Component& component, const Machine& machine) {
  const Operator& op = component.op();
  Values start;
  for (const Expr variable : component.state()) {
    const Expr value = op.init[variable->variable.index];
    if (op.first || !value->is_constant()) return false;
    start.push_back(value->value);
  }
  return holds(machine, start);
}

// Whether one row leads into the set from any state at all, as an entry of a table does.
bool holds_every_result(const Component& component, const Machine& machine) {
  const Expr result = component.step().front();
  if (component.size() > 1 || !is_integer(result->type)) return false;
  if (result->op == Op::Index) {
    return std::ranges::all_of(result[0]->operands, [&](Expr entry) {
      return entry->is_constant() && holds(machine, {entry->value});
    });
  }
  const Interval range = Ranges().of(result);
  const auto inside = std::ranges::count_if(
      machine.states, [&](const Values& state) { return Interval::of(state[0]).within(range); });
  return inside == range.high - range.low + 1;
}

Monoid finite_monoid(const Component& component, const Machine& machine,
                     Monoid::Fidelity fidelity) {
  const Numbers numbers(component.graph(), machine.states);
  const RowTable row = table_of_row(component, machine, numbers);
  const Expr state = numbers.number_of(component.state());
  Monoid monoid = cheapest_maps(machine, row, state);
  monoid.family = "finite";
  monoid.domain = Monoid::Domain::Any;
  monoid.fidelity = fidelity;
  monoid.decode = numbers.state_of(monoid.decode.front());
  const Tuple by_table = numbers.state_of(row.next(state));
  if (holds_init(component, machine) && effort_of(by_table) < effort_of(component.step()))
    monoid.shortcut = by_table;
  return monoid;
}

}  // namespace

Match match_finite(const Component& component) {
  if (component.dependents().size() > kMaxStepNodes) return Decline{};
  // A table over all that the types can hold is right from any initial state.
  const bool bools =
      std::ranges::all_of(component.state(), [](Expr each) { return each->type == Type::Bool; });
  if (bools && component.size() <= 4)
    return finite_monoid(component, machine_of_bools(component), Monoid::Fidelity::Exact);
  const std::optional<Machine> machine = machine_from_start(component, kMaxNibbles);
  if (!machine) return Decline{};
  return finite_monoid(component, *machine, Monoid::Fidelity::Checked);
}

Match match_large_machine(const Component& component) {
  if (component.dependents().size() > kMaxStepNodes) return Decline{};
  const std::optional<Machine> machine = machine_from_start(component, kMaxMachineStates);
  if (!machine) return Decline{};
  Monoid monoid = finite_monoid(component, *machine, Monoid::Fidelity::Checked);
  if (holds_every_result(component, *machine)) {
    if (const std::optional<int> rows = machine->memory(kMaxMemory)) monoid.memory = 1 + *rows;
  }
  return monoid;
}

}  // namespace scanjit::analysis
