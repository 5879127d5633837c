// An entry is widened again as it is read.
#include "engine/codegen/tables.hpp"

#include <algorithm>
#include <utility>

#include "analysis/facts/rewrite.hpp"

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
  return analysis::rewrite(roots, [](Expr node, Tuple operands) {
    if (node->op != Op::Index || !is_integer(node->type))
      return analysis::rebuild(node, std::move(operands));
    return cast(node->type, call(Op::Index, narrowed(operands[0]), operands[1]));
  });
}

}  // namespace scanjit::engine
