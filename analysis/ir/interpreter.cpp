// Runs a tuple of expressions as a straight list of instructions.
#include "analysis/ir/interpreter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <unordered_map>

#include "analysis/ir/traverse.hpp"

namespace scanjit::ir {
namespace {

Value value_of(Expr variable, std::initializer_list<Binding> bindings) {
  const auto index = static_cast<std::size_t>(variable->variable.index);
  for (const auto& [role, values] : bindings) {
    if (variable->is(role) && index < values.size() && values[index].type == variable->type) {
      return values[index];
    }
  }
  throw std::logic_error("an IR variable has no value of its type");
}

Value gf2_power(const Tuple& powers, Value vector, std::uint64_t exponent) {
  const std::size_t nibbles = bits_of(vector.type) / 4;
  const std::size_t last = powers.size() / (16 * nibbles) - 1;
  while (exponent != 0) {
    const std::size_t power = std::min<std::size_t>(std::countr_zero(exponent), last);
    std::uint64_t image = 0;
    for (std::size_t i = 0; i < nibbles; ++i) {
      image ^= powers[(power * nibbles + i) * 16 + (vector.bits >> 4 * i & 15)]->value.bits;
    }
    vector.bits = image;
    exponent -= std::uint64_t{1} << power;
  }
  return vector;
}

}  // namespace

std::size_t clamp_index(Value index, std::size_t length) {
  if (is_signed_integer(index.type) && index.as<std::int64_t>() < 0) return 0;
  return std::min<std::uint64_t>(index.bits, length - 1);
}

Interpreter::Interpreter(std::span<const Expr> roots) {
  std::unordered_map<Expr, int> position;
  for (const Expr node : post_order(roots)) {
    position[node] = static_cast<int>(instructions_.size());
    Instruction& instruction = instructions_.emplace_back(Instruction{node, {}});
    for (const Expr operand : node->operands) instruction.operands.push_back(position[operand]);
  }
  for (const Expr root : roots) results_.push_back(position[root]);
}

Values Interpreter::operator()(std::initializer_list<Binding> bindings) const {
  Values values;
  values.reserve(instructions_.size());
  const auto evaluate = [&](Expr node, const std::vector<int>& operands) -> Value {
    switch (node->op) {
      case Op::Constant: return node->value;
      case Op::Variable: return value_of(node, bindings);
      case Op::Array: return {};
      case Op::Index: {
        const std::vector<int>& elements = instructions_[operands[0]].operands;
        return values[elements[clamp_index(values[operands[1]], elements.size())]];
      }
      case Op::Gf2Power:
        return gf2_power(node[0]->operands, values[operands[1]], values[operands[2]].bits);
      default: {
        std::array<Value, 3> arguments;
        std::ranges::transform(operands, arguments.begin(), [&](int at) { return values[at]; });
        return apply(node->op, node->type, std::span(arguments).first(operands.size()));
      }
    }
  };
  for (const auto& [node, operands] : instructions_) values.push_back(evaluate(node, operands));

  Values results;
  results.reserve(results_.size());
  for (const int at : results_) results.push_back(values[at]);
  return results;
}

}  // namespace scanjit::ir
