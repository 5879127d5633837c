// Finds what does not depend on the rows.
#include "engine/codegen/uniforms.hpp"

#include <algorithm>
#include <unordered_set>

#include "analysis/facts/work.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::engine {
namespace {

using ir::Expr;
using ir::Role;
using ir::Tuple;

// Uniforms are a kernel argument, and CUDA allows 32 KiB of those.
constexpr std::size_t kMaxUniforms = 2048;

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

}  // namespace scanjit::engine
