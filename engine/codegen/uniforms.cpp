// Finds what does not depend on the rows.
#include "engine/codegen/uniforms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "analysis/facts/work.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::engine {
namespace {

using ir::Expr;
using ir::Role;
using ir::Tuple;

// Uniforms are a kernel argument, and CUDA allows 32 KiB of those.
constexpr std::size_t kMaxUniforms = 2048;

Expr divide_by(Expr dividend, Expr divisor) {
  // A compiler multiplies in place of dividing by a power of two.
  int exponent = 0;
  if (divisor->is_constant() && std::abs(std::frexp(divisor->value.as<double>(), &exponent)) == 0.5)
    return dividend / divisor;
  const auto number = [&](double value) { return constant_like(divisor, value); };
  const Expr size = call(ir::Op::Fabs, divisor);
  return call(ir::Op::DivideBy, dividend, divisor,
              select(le(number(0x1p-32), size) & le(size, number(0x1p32)), number(1) / divisor,
                     number(std::numeric_limits<double>::quiet_NaN())));
}

}  // namespace

Uniforms::Uniforms(const analysis::Operator& op) {
  for (const analysis::Parameter& parameter : op.parameters) {
    values_.push_back(
        op.graph->variable(Role::Parameter, static_cast<int>(values_.size()), parameter.type));
  }
}

Tuple Uniforms::hoist(std::span<const Expr> roots) {
  const std::unordered_set<Expr> uniform = analysis::uniform_nodes(roots);
  return ir::substitute(roots, [&](Expr node) {
    if (!uniform.contains(node) || node->operands.empty() || node->op == ir::Op::Array)
      return Expr();
    Expr& parameter = hoisted_[node];
    if (!parameter && values_.size() < kMaxUniforms) {
      parameter =
          node->graph->variable(Role::Parameter, static_cast<int>(values_.size()), node->type);
      values_.push_back(node);
    }
    return parameter;
  });
}

std::vector<std::uint64_t> UniformWords::operator()(std::span<const ir::Value> parameters) const {
  const std::scoped_lock lock(last_->mutex);
  if (last_->words.empty() || !std::ranges::equal(parameters, last_->parameters)) {
    const ir::Values values = interpreter_({{Role::Parameter, parameters}});
    last_->words.resize(std::max<std::size_t>(values.size(), 1));
    std::ranges::transform(values, last_->words.begin(), &ir::Value::bits);
    last_->parameters.assign(parameters.begin(), parameters.end());
  }
  return last_->words;
}

Tuple with_reciprocals(std::span<const Expr> roots) {
  const std::unordered_set<Expr> uniform = analysis::uniform_nodes(roots);
  std::unordered_map<Expr, Expr> rewritten;
  const auto of = [&](Expr node) { return uniform.contains(node) ? node : rewritten.at(node); };
  for (const Expr node : ir::post_order(roots)) {
    if (uniform.contains(node)) continue;
    Tuple operands = node->operands;
    std::ranges::transform(operands, operands.begin(), of);
    if (node->op == ir::Op::Div && ir::is_float(node->type) && uniform.contains(node[1])) {
      rewritten[node] = divide_by(operands[0], operands[1]);
    } else {
      rewritten[node] =
          operands == node->operands ? node : node->graph->make(node->op, node->type, operands);
    }
  }
  Tuple result;
  std::ranges::transform(roots, std::back_inserter(result), of);
  return result;
}

}  // namespace scanjit::engine
