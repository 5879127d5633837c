// A flag stands in for the identity that a monoid need not have. For a late start, a map also holds
// the state that its rows lead to if they are the segment's first.
#include "analysis/algebra/gaps.hpp"

#include <algorithm>
#include <utility>

#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Tuple fields_of(const Monoid& monoid, Graph& graph, Role role) {
  Tuple fields;
  for (const Field& field : monoid.fields)
    fields.push_back(graph.variable(role, static_cast<int>(fields.size()), field.type));
  return fields;
}

void append(Tuple& to, const Tuple& more) { to.insert(to.end(), more.begin(), more.end()); }

}  // namespace

Monoid with_gaps(Monoid monoid, const Tuple& variables, Expr present, const LateStart& start) {
  Graph& graph = *present->graph;
  const Monoid inner = monoid;
  const Tuple map = fields_of(inner, graph, Role::Map);
  const Tuple then = fields_of(inner, graph, Role::Then);
  Tuple fresh;
  Tuple then_fresh;
  const auto add = [&](std::string name, Type type) {
    const int field = add_field(monoid, std::move(name), type);
    return std::pair(graph.variable(Role::Map, field, type),
                     graph.variable(Role::Then, field, type));
  };
  for (const Expr value : start.state) {
    const auto [own, later] = add("fresh_" + std::to_string(fresh.size()), value->type);
    fresh.push_back(own);
    then_fresh.push_back(later);
  }
  const bool carries_due = !fresh.empty() && start.reads_row;
  const Expr due = carries_due ? add("starts", Type::Bool).first : start.due;
  const auto [any, then_any] = add("any", Type::Bool);

  monoid.compose = select_each(any, select_each(then_any, inner.compose, map), then);
  monoid.extend = select_each(any, select_each(present, inner.extend, map), inner.encode);
  if (!fresh.empty()) {
    const auto from_fresh = [&](const Tuple& fields) {
      return substitute(inner.decode, [&](Expr node) {
        if (node->is(Role::Map)) return fields[node->variable.index];
        const auto own = std::ranges::find(variables, node);
        return own == variables.end() ? Expr() : fresh[own - variables.begin()];
      });
    };
    append(monoid.encode, start.state);
    append(monoid.compose,
           select_each(any, select_each(then_any, from_fresh(then), fresh), then_fresh));
    append(monoid.extend,
           select_each(any, select_each(present, from_fresh(inner.encode), fresh), start.state));
    monoid.decode = select_each(due, fresh, inner.decode);
  }
  if (carries_due) {
    monoid.encode.push_back(start.due);
    monoid.compose.push_back(due);
    monoid.extend.push_back(due);
  }
  monoid.encode.push_back(present);
  monoid.compose.push_back(any | then_any);
  monoid.extend.push_back(any | present);
  monoid.decode = select_each(any, monoid.decode, variables);
  monoid.shortcut.clear();
  monoid.memory = 0;
  return monoid;
}

}  // namespace scanjit::analysis
