// Finds what does not depend on the rows.
#include "engine/codegen/uniforms.hpp"

#include <algorithm>
#include <cstring>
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

Tuple scalars_of(const Tuple& members) {
  Tuple scalars;
  for (const Expr member : members) {
    const Tuple own = member->op == ir::Op::Array ? member->operands : Tuple{member};
    scalars.insert(scalars.end(), own.begin(), own.end());
  }
  return scalars;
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
    const auto is_constant = [](Expr each) { return each->is_constant(); };
    const bool is_table = node->op == ir::Op::Array;
    if (!uniform.contains(node) || is_constant(node) ||
        (is_table && std::ranges::all_of(node->operands, is_constant))) {
      return Expr();
    }
    Expr& parameter = hoisted_[node];
    if (parameter) return parameter;
    if (is_table) {
      tables_.push_back(values_.size());
      values_.push_back(node);
    }
    if (is_table || node->operands.empty()) return parameter = node;
    if (values_.size() < kMaxUniforms) {
      parameter =
          node->graph->variable(Role::Parameter, static_cast<int>(values_.size()), node->type);
      values_.push_back(node);
    }
    return parameter;
  });
}

std::vector<std::size_t> Uniforms::passed() const {
  std::unordered_set<Expr> entries;
  for (const std::size_t table : tables_) {
    for (const int index : ir::variables_read(Tuple{values_[table]}, Role::Parameter))
      entries.insert(values_[index]);
  }
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (!entries.contains(values_[i]) || hoisted_.contains(values_[i])) indices.push_back(i);
  }
  return indices;
}

UniformWords::UniformWords(const Tuple& members) : interpreter_(scalars_of(members)) {
  for (const Expr member : members) {
    for (const Expr scalar : scalars_of({member})) {
      offsets_.push_back(bytes_);
      bytes_ += ir::size_of(scalar->type);
    }
    bytes_ += -bytes_ % sizeof(std::uint64_t);
  }
  bytes_ = std::max(bytes_, sizeof(std::uint64_t));
}

std::vector<std::uint64_t> UniformWords::operator()(std::span<const ir::Value> parameters) const {
  const std::scoped_lock lock(last_->mutex);
  if (last_->words.empty() || !std::ranges::equal(parameters, last_->parameters)) {
    const ir::Values values = interpreter_({{Role::Parameter, parameters}});
    last_->words.resize(bytes_ / sizeof(std::uint64_t));
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(reinterpret_cast<char*>(last_->words.data()) + offsets_[i], &values[i].bits,
                  ir::size_of(values[i].type));
    }
    last_->parameters.assign(parameters.begin(), parameters.end());
  }
  return last_->words;
}

}  // namespace scanjit::engine
