// A breadth-first search, which tries every letter where it can and splits into cases otherwise.
#include "analysis/facts/machine.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <utility>

#include "analysis/facts/alphabet.hpp"
#include "analysis/facts/cases.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Each bounds its search at some tens of milliseconds.
constexpr std::size_t kSplitBudget = 60'000;
constexpr std::size_t kTreeBudgetPerState = 1'000;
constexpr std::size_t kMaxSymbols = 256;

struct ByBits {
  bool operator()(const Values& a, const Values& b) const {
    return std::ranges::lexicographical_compare(a, b, {}, &Value::bits, &Value::bits);
  }
};

// The step, with the stage's variables in the role Map and an alphabet's inputs in the role Then.
Tuple step_on_letters(const Component& component, const Tuple& inputs) {
  return substitute(component.step(), [&](Expr node) {
    const bool own = node->op == Op::Variable && component.is_dependent(node);
    const Tuple& list = own ? component.state() : inputs;
    const auto found = std::ranges::find(list, node);
    if (found == list.end()) return Expr();
    return node->graph->variable(own ? Role::Map : Role::Then,
                                 static_cast<int>(found - list.begin()), node->type);
  });
}

class Explorer {
 public:
  Explorer(const Component& component, std::size_t most_states)
      : component_(&component), most_states_(most_states), alphabet_(alphabet_of(component)) {}

  // Finds all that the values of `start` lead to. False if that is too much.
  bool explore(const Tuple& start) {
    numbers_.clear();
    found_.clear();
    next_.clear();
    const Expr any = component_->graph().constant(Value{});
    CaseSplitter cases([&](const Values& state) { return reach(state) ? any : Expr(); },
                       kSplitBudget);
    if (!cases.split(start)) return false;
    if (alphabet_) return try_letters();
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t i = 0; i < found_.size(); ++i) {
      if (!cases.split(step_from(*component_, found_[i]))) return false;
    }
    return true;
  }

  Machine machine() && {
    // From here on, states are numbered in increasing order.
    std::vector<std::size_t> order;
    for (auto& [state, number] : numbers_) {
      order.push_back(std::exchange(number, order.size()));
      machine_.states.push_back(state);
    }
    machine_.symbol = alphabet_ ? symbol_by_letters(order) : symbol_by_cases();
    if (!machine_.symbol) machine_.tables.clear();
    return std::move(machine_);
  }

 private:
  bool reach(const Values& state) {
    if (numbers_.try_emplace(state, found_.size()).second) found_.push_back(state);
    return found_.size() <= most_states_;
  }

  bool try_letters() {
    const Interpreter step(step_on_letters(*component_, alphabet_->inputs));
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t i = 0; i < found_.size(); ++i) {
      for (const Values& letter : alphabet_->letters) {
        const Values next = step({{Role::Map, found_[i]}, {Role::Then, letter}});
        if (!reach(next)) return false;
        next_.push_back(&numbers_.at(next));
      }
    }
    return true;
  }

  Expr symbol_of(const Table& table) {
    std::vector<Table>& tables = machine_.tables;
    const std::size_t number = std::ranges::find(tables, table) - tables.begin();
    if (number == tables.size()) tables.push_back(table);
    return number < kMaxSymbols ? component_->graph().constant(Type::U32, number) : Expr();
  }

  Expr symbol_by_letters(const std::vector<std::size_t>& order) {
    const std::size_t letters = alphabet_->letters.size();
    Tuple symbols;
    for (std::size_t letter = 0; letter < letters; ++letter) {
      Table table;
      for (const std::size_t found : order) table.push_back(*next_[found * letters + letter]);
      symbols.push_back(symbol_of(table));
    }
    return relabelled(alphabet_->letter, [&](std::size_t letter) { return symbols[letter]; });
  }

  // A leaf that leaves the set is one that no row reaches.
  Expr symbol_by_cases() {
    Tuple steps;
    for (const Values& state : machine_.states)
      std::ranges::copy(step_from(*component_, state), std::back_inserter(steps));
    const auto size = std::ssize(component_->state());
    const auto leaf = [&](const Values& next) {
      Table table;
      for (auto state = next.begin(); state != next.end(); state += size) {
        const auto found = numbers_.find(Values(state, state + size));
        table.push_back(found == numbers_.end() ? 0 : found->second);
      }
      return symbol_of(table);
    };
    return CaseSplitter(leaf, kTreeBudgetPerState * machine_.states.size()).split(steps);
  }

  const Component* component_;
  std::size_t most_states_;
  std::optional<Alphabet> alphabet_;
  std::vector<Values> found_;
  std::map<Values, std::size_t, ByBits> numbers_;
  std::vector<const std::size_t*> next_;  // Into `numbers_`, for each of `found_` and each letter.
  Machine machine_;
};

}  // namespace

// Follows the pairs of states that are still apart. There are fewer after each row, or never again.
std::optional<int> Machine::memory(int most) const {
  if (!symbol) return std::nullopt;
  const std::size_t size = states.size();
  std::vector<bool> apart(size * size, true);
  for (int rows = 1; rows <= most; ++rows) {
    std::vector<bool> still(size * size);
    for (std::size_t pair = 0; pair < apart.size(); ++pair) {
      if (!apart[pair] || pair / size >= pair % size) continue;
      for (const Table& table : tables) {
        const auto [a, b] = std::minmax(table[pair / size], table[pair % size]);
        if (a != b) still[a * size + b] = true;
      }
    }
    if (std::ranges::count(still, true) == 0) return rows;
    if (still == apart) break;
    apart = std::move(still);
  }
  return std::nullopt;
}

std::optional<Machine> machine_from_start(const Component& component, std::size_t most_states) {
  const Operator& op = component.op();
  Tuple start;
  for (const Expr variable : component.state())
    start.push_back(op.first.value_or(op.init)[variable->variable.index]);
  Explorer explorer(component, most_states);
  // The start may be any value, and still the first step may leave only a few.
  const bool is_fixed = std::ranges::all_of(start, &Node::is_constant, &Expr::operator->);
  if (!explorer.explore(start) && (is_fixed || !explorer.explore(component.step()))) return {};
  Machine machine = std::move(explorer).machine();
  // A start that no row moves is a placeholder, such as a generator's seed: runs bring their own.
  return machine.states.size() > 1 ? std::optional(std::move(machine)) : std::nullopt;
}

Machine machine_of_bools(const Component& component) {
  // Once every state has been found, it no longer matters whether the search ends in its budget.
  Explorer explorer(component, kMaxMachineStates);
  explorer.explore(component.state());
  return std::move(explorer).machine();
}

Tuple step_from(const Component& component, const Values& state) {
  Tuple constants;
  for (const Value value : state) constants.push_back(component.graph().constant(value));
  return step_from(component, constants);
}

}  // namespace scanjit::analysis
