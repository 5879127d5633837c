// Finds the comparisons that show that their author expected a negative number.
#include "analysis/frontend/differences.hpp"

#include <fmt/format.h>

#include "analysis/frontend/bounds.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis::frontend {
namespace {

using namespace ir;

constexpr std::size_t kMaxTerms = 16;

bool may_hold(Expr condition, Bounds& bounds) {
  return bounds.decide(condition) != constant_like(condition, false);
}

// The part of an unsigned sum that can take it below zero, or null.
Expr falling_part(Expr sum, Bounds& bounds) {
  // A wider type comes too late, but one of the same size gives the sign back.
  if (sum->op == Op::Cast && (is_float(sum->type) || size_of(sum->type) > size_of(sum[0]->type)))
    sum = sum[0];
  if (!is_integer(sum->type) || is_signed_integer(sum->type)) return {};
  // C++ computes a narrow difference in `int`, and it wraps once it is stored.
  Tuple parts = {sum->op == Op::Cast && is_integer(sum[0]->type) ? sum[0] : sum};
  for (std::size_t i = 0; i < parts.size() && i < kMaxTerms; ++i) {
    const Expr part = parts[i];
    if (part->op == Op::Sub && may_hold(lt(part[0], part[1]), bounds)) return part;
    if (part->op != Op::Add) continue;
    for (const Expr term : part->operands) {
      if (term->op == Op::Cast && term[0]->is(Role::Column) && is_signed_integer(term[0]->type) &&
          term->type == sum->type) {
        return part;
      }
      parts.push_back(term);
    }
  }
  return {};
}

bool orders(Expr node) { return node->op == Op::Lt || node->op == Op::Le; }
bool is_zero(Expr node) { return node->is_constant() && node->value.as<double>() == 0; }

// A difference that `node` compares with zero, or that runs the state down to another floor.
Expr floored_difference(Expr node, Bounds& bounds) {
  for (const int side : {0, 1}) {
    if (orders(node) && is_zero(node[1 - side])) return falling_part(node[side], bounds);
    const bool is_maximum =
        node->op == Op::Select && orders(node[0]) && node[1] == node[0][1] && node[2] == node[0][0];
    if (!is_maximum || node[2 - side]->reads.any()) continue;
    const Expr part = falling_part(node[1 + side], bounds);
    if (part && part[0]->reads.any() && part[1]->reads.none()) return part;
  }
  return {};
}

}  // namespace

void warn_of_wrapping_differences(const Operator& op, Workspace& workspace) {
  Tuple roots = op.step;
  roots.insert(roots.end(), op.emit.begin(), op.emit.end());
  if (op.keep) roots.push_back(op.keep);
  Bounds bounds;
  for (const Expr node : post_order(roots)) {
    const Expr difference = floored_difference(node, bounds);
    if (!difference) continue;
    workspace.move_to(difference->span);
    workspace.warn("unsigned-wrap",
                   "this is unsigned, so below zero it wraps to a huge number before it is "
                   "compared; write 'a > b ? a - b : 0', or compute in a signed type");
  }
}

}  // namespace scanjit::analysis::frontend
