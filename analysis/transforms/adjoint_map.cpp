// A map is where the rows take each unit vector, and zero. The step itself advances those, so no
// coefficient such as `1 - k` is ever rounded.
#include "analysis/transforms/adjoint_map.hpp"

#include <algorithm>
#include <vector>

#include "analysis/ir/build.hpp"
#include "analysis/transforms/pullback.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMostFields = 40;

// For each column, which of its entries can be other than zero. The last column is the offset.
using Pattern = std::vector<std::vector<bool>>;
using Columns = std::vector<Tuple>;

Pattern pattern_of(Graph& graph, std::size_t size, const WideStep& step) {
  Pattern pattern(size + 1, std::vector<bool>(size, true));
  for (std::size_t column = 0; column < size; ++column) {
    Tuple reached(size);
    const Expr any = reached[column] = graph.variable(Role::Map, 0, Type::F64);
    for (Tuple known; known != reached;) {
      const Tuple next = step(known = reached, false);
      for (std::size_t i = 0; i < size; ++i) reached[i] = next[i] ? any : reached[i];
    }
    for (std::size_t i = 0; i < size; ++i) pattern[column][i] = static_cast<bool>(reached[i]);
  }
  return pattern;
}

Columns variables_of(Graph& graph, const Pattern& pattern, Role role) {
  Columns columns;
  for (int field = 0; const std::vector<bool>& entries : pattern) {
    Tuple& column = columns.emplace_back();
    for (const bool exists : entries)
      column.push_back(exists ? graph.variable(role, field++, Type::F64) : Expr());
  }
  return columns;
}

// `start`, plus the map's matrix times `vector`.
Tuple apply(const Columns& map, const Tuple& vector, Tuple start) {
  for (std::size_t j = 0; j < vector.size(); ++j) {
    for (std::size_t i = 0; vector[j] && i < start.size(); ++i) {
      if (!map[j][i]) continue;
      const Expr term = product_with_zeros(map[j][i], vector[j]);
      start[i] = start[i] ? start[i] + term : term;
    }
  }
  return start;
}

}  // namespace

std::optional<AdjointMap> adjoint_map(Graph& graph, std::size_t size, const WideStep& step) {
  if (2 * size > kMostFields) return std::nullopt;
  const Pattern pattern = pattern_of(graph, size, step);
  const Columns map = variables_of(graph, pattern, Role::Map);
  const Columns then = variables_of(graph, pattern, Role::Then);
  const Expr zero = graph.constant(Type::F64, 0);
  AdjointMap made;
  for (std::size_t column = 0; column <= size; ++column) {
    const bool is_offset = column == size;
    const Tuple extended = step(map[column], is_offset);
    const Tuple composed = apply(then, map[column], is_offset ? then.back() : Tuple(size));
    for (std::size_t i = 0; i < size; ++i) {
      if (!pattern[column][i]) continue;
      made.identity.push_back(graph.constant(Type::F64, i == column ? 1 : 0));
      made.extend.push_back(extended[i] ? extended[i] : zero);
      made.compose.push_back(composed[i]);
    }
  }
  if (made.identity.size() > kMostFields) return std::nullopt;
  Tuple state;
  while (state.size() < size)
    state.push_back(graph.variable(Role::Adjoint, static_cast<int>(state.size()), Type::F64));
  made.decode = apply(map, state, map.back());
  return made;
}

}  // namespace scanjit::analysis
