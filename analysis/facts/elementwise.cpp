// Walks down all the elements' expressions at once, for as long as they agree.
#include "analysis/facts/elementwise.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr int kDeepest = 256;

// Without the casts that keep its value.
Expr narrowest(Expr index) {
  while (index->op == Op::Cast && is_integer(index[0]->type) &&
         size_of(index[0]->type) < size_of(index->type) &&
         (is_signed_integer(index->type) || !is_signed_integer(index[0]->type))) {
    index = index[0];
  }
  return index;
}

// As a position. It is raised to 0 if `from_below`, and lowered to `last` if `from_above`.
Expr clamped(Expr index, std::size_t last, bool from_below, bool from_above) {
  index = narrowest(index);
  const bool is_signed = is_signed_integer(index->type);
  if (size_of(index->type) < 4) index = cast(Type::I32, index);
  const Expr low = constant_like(index, 0);
  const Expr high = constant_like(index, last);
  if (from_below && is_signed) index = select(lt(index, low), low, index);
  if (from_above) index = select(lt(high, index), high, index);
  return cast(Type::I64, index);
}

}  // namespace

Elementwise::Elementwise(const Tuple& elements)
    : array_(elements[0]->graph->make(Op::Array, elements[0]->type, elements)),
      position_(array_->graph->variable(Role::Map, 0, Type::I64)),
      element_(call(Op::Index, array_, position_)),
      formulas_{{array_, element_}},
      varying_{position_, element_} {}

Expr Elementwise::formula_of(const Tuple& values) {
  return values.size() == array_->operands.size() ? formula_of(values, 0) : Expr();
}

Expr Elementwise::index_tested_by(Expr node) const {
  const auto found = indices_.find(node);
  return found != indices_.end() ? found->second : Expr();
}

Expr Elementwise::at(Expr formula, Expr index, const std::function<Expr(Expr)>& leaf) const {
  const Expr position = clamped(index, array_->operands.size() - 1, true, true);
  return substitute(Tuple{formula}, [&](Expr node) {
    if (node == element_) return call(Op::Index, array_, narrowest(index));
    return node == position_ ? position : varies(node) ? Expr() : leaf(node);
  })[0];
}

Expr Elementwise::formula_of(const Tuple& values, int depth) {  // NOLINT(misc-no-recursion)
  const Expr first = values[0];
  if (std::ranges::count(values, first) == std::ssize(values)) return first;
  const auto is_alike = [&](Expr each) {
    return each->type == first->type && each->op != Op::Array;
  };
  if (depth == kDeepest || !std::ranges::all_of(values, is_alike)) return {};
  const Expr key = first->graph->make(Op::Array, first->type, values);
  if (const auto found = formulas_.find(key); found != formulas_.end()) return found->second;
  Expr formula = test_of(values);
  if (!formula) formula = operation_of(values, depth);
  return formulas_[key] = formula;
}

// Each compares one index with its own position. The two ends may also take what lies beyond them.
Expr Elementwise::test_of(const Tuple& tests) {
  if (tests[1]->op != Op::Eq || !is_integer(tests[1][0]->type)) return {};
  const Expr index = narrowest(tests[1][tests[1][0]->is_constant() ? 1 : 0]);
  const std::size_t last = tests.size() - 1;
  for (std::size_t i = 0; i <= last; ++i) {
    const Expr test = tests[i];
    const auto has_index_at = [&](std::size_t side) {
      const Expr other = test[1 - side];
      return narrowest(test[side]) == index && other->is_constant() && is_integer(other->type) &&
             other->value.as<std::uint64_t>() == i;
    };
    const bool fits = test->op == Op::Eq ? has_index_at(0) || has_index_at(1)
                                         : test->op == Op::Le && (i == 0 || i == last) &&
                                               has_index_at(i == 0 ? 0 : 1);
    if (!fits) return {};
  }
  const Expr test =
      eq(clamped(index, last, tests[0]->op == Op::Le, tests[last]->op == Op::Le), position_);
  indices_[test] = index;
  varying_.insert(test);
  return test;
}

Expr Elementwise::operation_of(const Tuple& values, int depth) {  // NOLINT(misc-no-recursion)
  const Expr first = values[0];
  const auto is_same_operation = [&](Expr each) { return each->op == first->op; };
  if (first->operands.empty() || !std::ranges::all_of(values, is_same_operation)) return {};
  Tuple operands;
  for (std::size_t at = 0; at < first->operands.size(); ++at) {
    Tuple column;
    for (const Expr value : values) column.push_back(value[at]);
    operands.push_back(formula_of(column, depth + 1));
    if (!operands.back()) return {};
  }
  const Expr formula = first->graph->make(first->op, first->type, std::move(operands));
  // Simplifying may have made more nodes than this one.
  const auto is_old = [&](Expr node) { return node->id < position_->id || varies(node); };
  for (const Expr node : post_order(Tuple{formula}, is_old)) {
    if (std::ranges::any_of(node->operands, [&](Expr each) { return varies(each); }))
      varying_.insert(node);
  }
  return formula;
}

}  // namespace scanjit::analysis
