// An entry is widened again as it is read.
#include "engine/codegen/tables.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::engine {
namespace {

using namespace ir;

Expr narrowed(Expr table) {
  for (const Type type : {Type::U8, Type::U16}) {
    const auto fits = [&](Expr entry) {
      return entry->is_constant() && entry->value.bits >> bits_of(type) == 0;
    };
    if (size_of(type) >= size_of(table->type) || !std::ranges::all_of(table->operands, fits))
      continue;
    Tuple entries;
    for (const Expr entry : table->operands) entries.push_back(cast(type, entry));
    return table->graph->make(Op::Array, type, std::move(entries));
  }
  return table;
}

}  // namespace

Tuple with_narrow_tables(std::span<const Expr> roots) {
  std::unordered_map<Expr, Expr> rewritten;
  const auto of = [&](Expr node) { return rewritten.at(node); };
  for (const Expr node : post_order(roots)) {
    Tuple operands = node->operands;
    std::ranges::transform(operands, operands.begin(), of);
    rewritten[node] = node->op == Op::Index && is_integer(node->type)
                          ? cast(node->type, call(Op::Index, narrowed(operands[0]), operands[1]))
                          : analysis::rebuild(node, std::move(operands));
  }
  Tuple result;
  std::ranges::transform(roots, std::back_inserter(result), of);
  return result;
}

}  // namespace scanjit::engine
