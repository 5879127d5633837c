// Composing multiplies matrices, and brings each product back near 1 by a power of two.
#include "analysis/algebra/projective_monoid.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "analysis/algebra/double_word.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Multiplying by a power of two rounds nothing. A sum of magnitudes is cheaper than their maximum.
Matrix rescaled(const Matrix& matrix) {
  Expr total;
  for (const LinearForm& row : matrix) {
    Expr part;
    for (const Element& entry : row) {
      if (!entry.empty()) part = part ? part + magnitude(entry[0]) : magnitude(entry[0]);
    }
    if (part) total = total ? total + part : part;
  }
  if (!total) return matrix;
  const auto field = [&](std::uint64_t bits) {
    return total->graph->constant(Type::U64, bits << 52);
  };
  // From 2^1023 up, the inverse would not be a normal number.
  const Expr exponent = bitcast(Type::U64, total) & field(0x7ff);
  const Expr inverse = select(lt(exponent, field(0x7fe)), field(0x7fe) - exponent, field(1));
  return each_entry(matrix, [&](Element entry) {
    for (Expr& word : entry) word = word * bitcast(Type::F64, inverse);
    return entry;
  });
}

Matrix masked(const Matrix& matrix, const Support& support) {
  return make_matrix(matrix.size(), matrix.size(),
                     [&](auto i, auto j) { return support[i][j] ? matrix[i][j] : Element(); });
}

// After a reset one column is the state. The fullest needs the fewest further fields.
std::size_t fullest_column(const Support& support) {
  std::vector<int> counts(support.size());
  for (const std::vector<bool>& row : support) {
    for (std::size_t j = 0; j < row.size(); ++j) counts[j] += row[j] ? 1 : 0;
  }
  return counts.rend() - std::ranges::max_element(counts.rbegin(), counts.rend()) - 1;
}

Matrix as_column(const Tuple& state, const RealNumbers& reals) {
  Matrix column;
  for (const Expr value : state) column.push_back({reals.embed(value)});
  column.push_back({reals.one()});
  return column;
}

Tuple state_of(Matrix column, const Tuple& state, const ProjectiveStep& step,
               const RealNumbers& reals) {
  if (step.normalise) column = rescaled(column);
  Tuple values;
  for (const LinearForm& row : column) values.push_back(reals.project(row[0], Type::F64));
  const Expr divisor = values.back();
  values.pop_back();
  Tuple divided;
  for (std::size_t i = 0; i < state.size(); ++i)
    divided.push_back(cast(state[i]->type, values[i] / divisor));
  if (!step.normalise) return divided;
  return select_each(eq(divisor, constant_like(divisor, 0)), step.normalise(values), divided);
}

}  // namespace

Monoid projective_monoid(const Reset& reset, const ProjectiveStep& step, const RealNumbers& reals) {
  const Tuple& state = reset.rest.state();
  const Support acting = closure(support_of(step.row));
  const std::size_t held = fullest_column(acting);
  Support stored = acting;
  for (std::vector<bool>& row : stored) row[held] = row[held] || reset.happens();

  Monoid monoid{.fidelity = Monoid::Fidelity::Rounded};
  const MatrixFields fields(monoid, "m", stored, false, reals);
  const auto pack = [&](const Matrix& matrix, bool flushes) {
    const auto flush = [](const Element& entry) { return double_word::flushed({entry}).front(); };
    return fields.pack(flushes ? each_entry(matrix, flush) : matrix);
  };
  const Matrix map = fields.unpack(Role::Map);
  const Matrix composed = product(masked(fields.unpack(Role::Then), acting), map, reals);
  const auto settle = [&](const Element& entry) { return reals.settle(entry); };
  monoid.encode = pack(step.row, false);
  monoid.extend = pack(rescaled(step.advance ? step.advance(map) : product(step.row, map, reals)),
                       step.flushes);
  monoid.compose = pack(rescaled(each_entry(composed, settle)), step.flushes);
  monoid.decode =
      state_of(product(masked(map, acting), as_column(state, reals), reals), state, step, reals);
  if (!reset.happens()) return monoid;

  Matrix fresh(map.size(), LinearForm(map.size()));
  fresh[held] = transposed(as_column(reset.fresh, reals)).front();
  return with_reset(std::move(monoid), reset,
                    {.store = pack(transposed(fresh), false),
                     .load = state_of(transposed({transposed(map)[held]}), state, step, reals)});
}

}  // namespace scanjit::analysis
