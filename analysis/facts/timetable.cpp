// A counter gains in every period, and other variables are run until they repeat. An operation
// bounds its own tail and period by those of its operands, and is then evaluated that far.
#include "analysis/facts/timetable.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::int64_t kLongest = 4 * kMaxElements;
constexpr std::size_t kMaxVariables = 6;
constexpr std::size_t kMaxNodes = 200;

// Unsigned numbers just below zero count as negative.
std::int64_t as_signed(Value value) {
  return value.to(integer_type(size_of(value.type), true)).as<std::int64_t>();
}

// The variables whose steps decide that of `variable`. None if a row or a parameter does too.
std::optional<std::vector<int>> sources_of(const Operator& op, int variable) {
  std::vector<int> sources;
  for (Tuple steps{op.step[variable]};;) {
    const Tuple nodes = post_order(steps);
    const auto is_given = [](Expr node) {
      return node->op == Op::Variable && !node->is(Role::State);
    };
    if (nodes.size() > kMaxNodes || std::ranges::any_of(nodes, is_given)) return std::nullopt;
    const std::vector<int> read = variables_read(steps, Role::State);
    if (read == sources) return sources;
    if (read.size() > kMaxVariables) return std::nullopt;
    for (const int index : sources = read) steps.push_back(op.step[index]);
  }
}

// Brent's search for a cycle. The result is that of `variable`, which is one of `variables`.
std::optional<Series> run_until_repeat(const Operator& op, const Tuple& start,
                                       const std::vector<int>& variables, int variable) {
  const auto place_of = [&](int index) {
    return static_cast<int>(std::ranges::find(variables, index) - variables.begin());
  };
  Tuple steps;
  std::vector<Values> states(2);
  for (const int index : variables) {
    if (!op.init[index]->is_constant() || !start[index]->is_constant()) return std::nullopt;
    steps.push_back(op.step[index]);
    states[0].push_back(op.init[index]->value);
    states[1].push_back(start[index]->value);
  }
  const Interpreter step(substitute(steps, [&](Expr node) {
    if (!node->is(Role::State)) return Expr();
    return op.graph->variable(Role::State, place_of(node->variable.index), node->type);
  }));
  while (std::ssize(states) < kLongest) {
    const std::size_t marked = std::bit_floor(states.size() - 1);
    states.push_back(step({{Role::State, states.back()}}));
    if (states.back() != states[marked]) continue;
    const std::size_t period = states.size() - 1 - marked;
    std::size_t tail = marked;
    while (tail > 0 && states[tail - 1] == states[tail - 1 + period]) --tail;
    Series series{.tail = static_cast<std::int64_t>(tail)};
    for (std::size_t rows = 0; rows < tail + period; ++rows)
      series.values.push_back(states[rows][place_of(variable)]);
    return series;
  }
  return std::nullopt;
}

// The rows after which a series that gains stays above `floor`, without wrapping.
std::optional<std::int64_t> rows_until_above(const Series& series, std::int64_t floor) {
  std::int64_t lowest = kLongest;
  for (std::int64_t rows = series.tail; rows < series.length(); ++rows) {
    const std::int64_t value = as_signed(series.values[rows]);
    if (std::abs(value) > kLongest) return std::nullopt;
    lowest = std::min(lowest, value);
  }
  const std::int64_t steepest = size_of(series.values[0].type) == 8 ? kLongest : series.period();
  if (series.gain <= 0 || series.gain > steepest || floor > kLongest) return std::nullopt;
  return series.length() +
         std::max<std::int64_t>(floor - lowest, 0) / series.gain * series.period();
}

// What an operation's result takes to repeat.
struct Bounds {
  std::int64_t tail = 0;
  std::int64_t period = 1;
};

// For an operation of which `gaining` is the only operand that gains, and `other` the other if any.
std::optional<Bounds> bounds_of_nonlinear(Expr node, Bounds bounds, const Series& gaining,
                                          const Series& other) {
  const std::int64_t gain = gaining.gain * (bounds.period / gaining.period());
  const auto modulo = [&](std::uint64_t modulus) {
    if (modulus == 0 || modulus > kLongest) return false;
    const auto size = static_cast<std::int64_t>(modulus);
    bounds.period *= size / std::gcd(size, gain % size);
    return true;
  };
  const auto above = [&](std::uint64_t floor) {
    const auto rows = rows_until_above(gaining, std::min<std::int64_t>(floor, kLongest + 1));
    bounds.tail = std::max(bounds.tail, rows.value_or(0));
    return rows.has_value();
  };
  const Expr last = node->operands.back();
  const std::uint64_t highest = std::ranges::max(other.values, {}, &Value::bits).bits;
  const bool is_small = highest <= kLongest;
  bool repeats = false;
  if (node->op == Op::Cast && is_integer(node->type)) {
    repeats = size_of(node->type) < 4 ? modulo(1U << bits_of(node->type))
                                      : size_of(node->type) <= size_of(last->type) || above(0);
  } else if (node->op == Op::Cast) {
    repeats = above(0);
  } else if (is_comparison(node->op)) {
    repeats = is_small && above(highest);
  } else if (node->op == Op::Rem) {
    repeats = last->is_constant() && modulo(highest) && above(0);
  } else if (node->op == Op::And) {
    repeats = is_small && modulo(std::bit_ceil(highest + 1));
  }
  return repeats ? std::optional(bounds) : std::nullopt;
}

}  // namespace

Value Series::at(std::int64_t rows) const {
  if (rows < length()) return values[rows];
  const Value value = values[tail + (rows - tail) % period()];
  if (gain == 0) return value;
  return Value::of(value.bits + static_cast<std::uint64_t>(gain) * ((rows - tail) / period()))
      .to(value.type);
}

const Series* Timetable::of(Expr node) {  // NOLINT(misc-no-recursion): a few variables deep.
  const Tuple nodes = post_order(Tuple{node}, [&](Expr each) { return known_.contains(each); });
  if (nodes.size() > kMaxNodes) return nullptr;
  for (const Expr each : nodes) {
    if (known_.contains(each)) continue;
    std::optional<Series> series;
    if (each->is_constant()) {
      series = {{each->value}};
    } else if (!is_float(each->type)) {
      series = each->is(Role::State) ? of_variable(each) : of_operation(each);
    }
    known_[each] = std::move(series);
  }
  const std::optional<Series>& series = known_.at(node);
  return series ? &*series : nullptr;
}

std::optional<Series> Timetable::of_variable(Expr variable) {  // NOLINT(misc-no-recursion)
  const int index = variable->variable.index;
  const Expr step = op_->step[index];
  const auto sources = sources_of(*op_, index);
  if (!sources || !op_->init[index]->is_constant() || !start_[index]->is_constant())
    return std::nullopt;
  Series series{{op_->init[index]->value, start_[index]->value}, 1};
  if ((step->op == Op::Add || step->op == Op::Sub) && step[0] == variable &&
      step[1]->is_constant() && size_of(variable->type) >= 4) {
    const std::int64_t stride = as_signed(step[1]->value);
    if (stride < -kLongest || stride > kLongest) return std::nullopt;
    series.gain = step->op == Op::Add ? stride : -stride;
    return series;
  }
  if (std::ranges::binary_search(*sources, index))
    return run_until_repeat(*op_, start_, *sources, index);

  const Series* next = of(step);
  if (next == nullptr) return std::nullopt;
  series.tail = next->tail + 2;
  series.gain = next->gain;
  for (std::int64_t rows = 1; rows <= next->length(); ++rows)
    series.values.push_back(next->at(rows));
  return series;
}

std::optional<Series> Timetable::of_operation(Expr node) {
  if (node->operands.empty() || node->op == Op::Array) return std::nullopt;
  std::vector<const Series*> operands;
  std::optional<Bounds> bounds = Bounds{};
  for (const Expr operand : node->operands) {
    const std::optional<Series>& series = known_.at(operand);
    if (!series) return std::nullopt;
    operands.push_back(&*series);
    bounds = {std::max(bounds->tail, series->tail), std::lcm(bounds->period, series->period())};
  }
  const auto gaining = std::ranges::count_if(operands, &Series::gain);
  const bool linear = node->op == Op::Add || node->op == Op::Sub || node->op == Op::Neg ||
                      node->op == Op::Select || (node->op == Op::Mul && gaining == 1);
  if (gaining > 0 && !linear) {
    if (operands.front()->gain == 0) std::swap(operands.front(), operands.back());
    if (gaining > 1 || bounds->period > kLongest) return std::nullopt;
    bounds = bounds_of_nonlinear(node, *bounds, *operands.front(), *operands.back());
  }
  if (!bounds || bounds->tail + bounds->period > kLongest) return std::nullopt;

  Values arguments(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = &*known_.at(node[i]);
  const auto at = [&](std::int64_t rows) {
    for (std::size_t i = 0; i < operands.size(); ++i) arguments[i] = operands[i]->at(rows);
    return apply(node->op, node->type, arguments);
  };
  Series series{.tail = bounds->tail};
  for (std::int64_t rows = 0; rows < bounds->tail + bounds->period; ++rows)
    series.values.push_back(at(rows));
  for (std::int64_t rows = series.tail; gaining > 0 && rows < series.length(); ++rows) {
    const std::int64_t gain = as_signed(
        Value::of(at(rows + series.period()).bits - series.values[rows].bits).to(node->type));
    if ((rows > series.tail && gain != series.gain) || gain < -kMaxTimedRows ||
        gain > kMaxTimedRows)
      return std::nullopt;
    series.gain = gain;
  }
  return series;
}

}  // namespace scanjit::analysis
