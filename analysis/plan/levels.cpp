// Stages of one level do not read each other, so their maps need only be renumbered.
#include "analysis/plan/levels.hpp"

#include <algorithm>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using ir::Expr;
using ir::Role;

// Fields in order of falling size need padding only at the end, to at most 8 bytes.
int struct_bytes(const std::vector<int>& sizes) {
  int total = 0;
  int alignment = 1;
  for (const int size : sizes) {
    total += size;
    alignment = std::max(alignment, size);
  }
  return std::max(1, (total + alignment - 1) / alignment * alignment);
}

Monoid Level::product() const {
  Monoid product;
  for (const Stage* stage : stages) {
    const auto& monoid = std::get<Monoid>(stage->method);
    const int shift = static_cast<int>(product.fields.size());
    for (const auto function :
         {&Monoid::encode, &Monoid::extend, &Monoid::compose, &Monoid::decode}) {
      std::ranges::copy(ir::substitute(monoid.*function,
                                       [&](Expr node) {
                                         if (!node->is(Role::Map) && !node->is(Role::Then))
                                           return Expr();
                                         return node->graph->variable(node->variable.role,
                                                                      node->variable.index + shift,
                                                                      node->type);
                                       }),
                        std::back_inserter(product.*function));
    }
    std::ranges::copy(monoid.fields, std::back_inserter(product.fields));
  }
  return product;
}

std::vector<Level> levels_of(const Plan& plan) {
  std::vector<Level> levels(plan.levels);
  for (const Stage& stage : plan.stages) {
    if (stage.level >= 0) levels[stage.level].stages.push_back(&stage);
  }
  for (Level& level : levels) {
    std::vector<int> map;
    std::vector<int> state;
    for (const Stage* stage : level.stages) {
      if (const auto* monoid = std::get_if<Monoid>(&stage->method)) {
        for (const auto& field : monoid->fields) map.push_back(ir::size_of(field.type));
      } else {
        level.guessed = true;
      }
      for (const int variable : stage->variables)
        state.push_back(ir::size_of(plan.op.state[variable].type));
    }
    level.map_bytes = struct_bytes(map);
    level.state_bytes = struct_bytes(state);
  }
  return levels;
}

}  // namespace scanjit::analysis
