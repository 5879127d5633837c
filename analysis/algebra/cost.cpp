// A field is uniform if the rows decide neither it nor any field that it is composed from.
#include "analysis/algebra/cost.hpp"

#include <bit>

#include "analysis/facts/work.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using ir::Expr;
using ir::Role;
using ir::Tuple;

// Composes the fields that are not null, which must not depend on the others.
Tuple compose(const Monoid& monoid, const Tuple& first, const Tuple& then) {
  Tuple roots;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i]) roots.push_back(monoid.compose[i]);
  }
  const Tuple composed = ir::substitute(roots, [&](Expr node) {
    if (!node->is(Role::Map) && !node->is(Role::Then)) return Expr();
    return (node->is(Role::Map) ? first : then)[node->variable.index];
  });
  Tuple result = first;
  for (auto next = composed.begin(); Expr & field : result) {
    if (field) field = *next++;
  }
  return result;
}

// Adds to `live` the variables of a role that `roots` read, and to `roots` their updates, until
// that adds no more.
void follow(Role role, const Tuple& updates, std::set<int>& live, Tuple& roots) {
  for (std::size_t done = 0; done < roots.size();) {
    const std::vector<int> read = ir::variables_read(std::span(roots).subspan(done), role);
    done = roots.size();
    for (const int index : read) {
      if (live.insert(index).second) roots.push_back(updates[index]);
    }
  }
}

}  // namespace

Tuple uniform_fields(const Monoid& monoid, int rows) {
  Tuple one_row = monoid.encode;
  const auto drop_unless = [&](const Tuple& function, const std::function<bool(Expr)>& is_fixed) {
    const std::unordered_set<Expr> uniform = uniform_nodes(function, is_fixed);
    const Tuple before = one_row;
    for (std::size_t i = 0; i < one_row.size(); ++i) {
      if (!uniform.contains(function[i])) one_row[i] = Expr();
    }
    return one_row != before;
  };
  drop_unless(monoid.encode, {});
  const auto is_uniform = [&](Expr variable) {
    return (variable->is(Role::Map) || variable->is(Role::Then)) &&
           one_row[variable->variable.index];
  };
  while (drop_unless(monoid.compose, is_uniform) || drop_unless(monoid.extend, is_uniform)) {
  }

  Tuple power = one_row;
  for (int bit = static_cast<int>(std::bit_width(static_cast<unsigned>(rows))) - 2; bit >= 0;
       --bit) {
    power = compose(monoid, power, power);
    if ((rows >> bit & 1) != 0) power = compose(monoid, power, one_row);
  }
  return power;
}

Extension extension_of(const Monoid& monoid, const Tuple& step) {
  Extension extension;
  auto& [fields, variables, roots] = extension;
  const Tuple uniform = uniform_fields(monoid, 1);
  for (int index = 0; index < std::ssize(uniform); ++index) {
    if (uniform[index]) continue;
    fields.insert(index);
    roots.push_back(monoid.extend[index]);
  }
  follow(Role::Map, monoid.extend, fields, roots);
  // A chunk's first row is encoded, which may read state that extending does not.
  const auto extending = std::ssize(roots);
  for (const int index : fields) roots.push_back(monoid.encode[index]);
  follow(Role::State, step, variables, roots);
  roots.erase(roots.begin() + extending, roots.begin() + extending + std::ssize(fields));
  return extension;
}

}  // namespace scanjit::analysis
