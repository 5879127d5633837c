// A trap is proved from the step's operations. A bias is found by running the step on sample rows.
#include "analysis/frontend/zero_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <limits>
#include <random>
#include <unordered_set>

#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis::frontend {
namespace {

using namespace ir;

// Larger steps are seldom this simple a mistake, and would be slow to try.
constexpr std::size_t kMaxNodes = 400;
constexpr std::size_t kRows = 32;

// Whether the node is zero, for finite rows, given the nodes that are.
bool is_zero(Expr node, const std::unordered_set<Expr>& zeros) {
  const auto zero = [&](Expr operand) { return zeros.contains(operand); };
  switch (node->op) {
    case Op::Constant: return node->value.as<double>() == 0;
    case Op::Select: return zero(node[1]) && zero(node[2]);
    case Op::Mul:
    case Op::And: return zero(node[0]) || zero(node[1]);
    case Op::Fma: return (zero(node[0]) || zero(node[1])) && zero(node[2]);
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Xor:
    case Op::Fmin:
    case Op::Fmax: return zero(node[0]) && zero(node[1]);
    default:
      constexpr std::array kKeepZero = {Op::Cast,  Op::Neg,   Op::Div,   Op::Rem,  Op::Shl,
                                        Op::Shr,   Op::Fabs,  Op::Floor, Op::Ceil, Op::Trunc,
                                        Op::Round, Op::Rint,  Op::Sqrt,  Op::Fmod, Op::Ldexp,
                                        Op::Pow,   Op::Log1p, Op::Sin,   Op::Tanh};
      return std::ranges::count(kKeepZero, node->op) > 0 && zero(node[0]);
  }
}

// Whether a step that reads no other variable computes a new value, and yet never leaves zero.
bool is_trapped(Expr step, const Tuple& nodes) {
  std::unordered_set<Expr> zeros;
  for (const Expr node : nodes) {
    if (node->is(Role::State) || is_zero(node, zeros)) zeros.insert(node);
  }
  return zeros.contains(step) && !step->is(Role::State);
}

bool is_near(double a, double b) { return a == b || std::abs(a / b - 1) < 1e-6; }

// One variable's step on fixed rows, of which the first half are positive.
class Trial {
 public:
  Trial(const Operator& op, std::size_t variable)
      : variable_(variable), step_(Tuple{op.step[variable]}) {
    for (const Field& field : op.state) state_.push_back({field.type, 0});
    for (const Parameter& parameter : op.parameters) {
      const double odd = 3 + 2 * static_cast<double>(parameters_.size());  // No two are alike.
      const Value usual = Value::of(is_float(parameter.type) ? 1 / odd : odd).to(parameter.type);
      parameters_.push_back(parameter.default_value.value_or(usual));
    }
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): warnings must repeat.
    for (std::size_t row = 0; row < kRows; ++row) {
      for (const Field& column : op.columns) {
        const auto size = static_cast<double>(1 + random() % 100);
        const double number = row >= kRows / 2 && random() % 2 == 0 ? -size : size;
        const Value value = column.type == Type::Bool ? Value::of(random() % 2 == 0)
                                                      : Value::of(number).to(column.type);
        rows_[row].push_back(value);
      }
    }
  }

  using Results = std::array<double, kRows>;
  using Rows = std::bitset<kRows>;

  [[nodiscard]] Results of(Expr value) const { return run(Interpreter(Tuple{value}), {}); }
  [[nodiscard]] Results step_from(const Results& states) const { return run(step_, states); }
  [[nodiscard]] Results step_from(double state) const {
    Results states;
    states.fill(state);
    return step_from(states);
  }

  /// The rows that do not change the states `factor * values`.
  [[nodiscard]] Rows leaves_alone(Results values, double factor) const {
    for (double& value : values) {
      value = Value::of(factor * value).to(state_[variable_].type).as<double>();
    }
    const Results after = step_from(values);
    Rows rows;
    for (std::size_t row = 0; row < kRows; ++row) rows[row] = is_near(after[row], values[row]);
    return rows;
  }

 private:
  [[nodiscard]] Results run(const Interpreter& function, Results numbers) const {
    Values state = state_;
    for (std::size_t row = 0; row < kRows; ++row) {
      state[variable_] = Value::of(numbers[row]).to(state[variable_].type);
      const Values result = function(
          {{Role::State, state}, {Role::Column, rows_[row]}, {Role::Parameter, parameters_}});
      numbers[row] = result.front().as<double>();
    }
    return numbers;
  }

  std::size_t variable_;
  Interpreter step_;
  Values state_;
  Values parameters_;
  std::array<Values, kRows> rows_;
};

// A bias needs a value of the row that the state stands for, such as the `x` of `max(s, x)`: the
// step gives it when the state already has it, or from an infinite state, but not from zero.
bool is_biased(const Operator& op, std::size_t variable, const Tuple& nodes) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Trial trial(op, variable);
  const Trial::Results from_zero = trial.step_from(0);
  const Trial::Results again = trial.step_from(from_zero);
  const Trial::Results from_low = trial.step_from(-kInfinity);
  const Trial::Results from_high = trial.step_from(kInfinity);
  // Averages in a larger state are often defined from zero, and corrected by the other variables.
  const bool sticks = std::all_of(from_zero.begin(), from_zero.begin() + kRows / 2,
                                  [](double result) { return result == 0; });
  if (op.state.size() > 1 && !sticks) return false;

  return std::ranges::any_of(nodes, [&](Expr node) {
    if (node->reads.any() || node->op == Op::Array) return false;
    const Trial::Results value = trial.of(node);
    if (std::ranges::count(value, value.front()) == kRows) return false;
    const auto gives = [&](const Trial::Results& results) {
      return std::ranges::equal(results, value, is_near);
    };
    // With more columns, one that an infinite state falls to may be a mere limit.
    const bool has_neutral = op.columns.size() == 1 && (gives(from_low) || gives(from_high));
    if (!has_neutral && !gives(trial.step_from(value))) return false;
    // A row that leaves any state alone, as a gap in a forward fill does, says nothing of zero.
    const Trial::Rows skipped = trial.leaves_alone(value, 2) & trial.leaves_alone(value, -1);
    for (std::size_t row = 0; row < kRows; ++row) {
      // A state that leaves zero and rests at once stands for that other value: `s | (x & y)`.
      const bool rests = from_zero[row] != 0 && again[row] == from_zero[row];
      if (!skipped[row] && !rests && !is_near(from_zero[row], value[row])) return true;
    }
    return false;
  });
}

}  // namespace

void warn_if_zero_misleads(const Operator& op, Workspace& workspace) {
  for (std::size_t i = 0; i < op.state.size(); ++i) {
    const Expr step = op.step[i];
    if (step->reads != StateSet().set(i)) continue;
    const Tuple nodes = post_order(Tuple{step});
    if (nodes.size() > kMaxNodes) return;
    const bool trapped = is_trapped(step, nodes);
    if (!trapped && !is_biased(op, i, nodes)) continue;
    const bool alone = op.state.size() == 1;
    workspace.warn(
        "start-not-neutral",
        fmt::format("segments start from zero, which is not neutral for this step: {} {}; define "
                    "'init' or 'first'{}",
                    alone ? "the state" : fmt::format("'{}'", op.state[i].name),
                    trapped ? "never leaves it" : "treats it as an earlier row",
                    alone ? ", or set the 'start' option" : ""));
    return;
  }
}

}  // namespace scanjit::analysis::frontend
