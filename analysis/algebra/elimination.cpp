// Gauss's elimination with partial pivoting, in which an exchange of rows is a select.
#include "analysis/algebra/elimination.hpp"

#include <utility>

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Brings the largest entry of a column, from the diagonal down, to the diagonal.
void pivot(Matrix& rows, std::size_t column, const RealNumbers& reals) {
  LinearForm& top = rows[column];
  for (std::size_t i = column + 1; i < rows.size(); ++i) {
    if (top[column].empty()) std::swap(top, rows[i]);
    if (rows[i][column].empty()) continue;
    const Expr exchange = lt(magnitude(top[column][0]), magnitude(rows[i][column][0]));
    const LinearForm larger = either(exchange, rows[i], top, reals);
    rows[i] = either(exchange, top, rows[i], reals);
    top = larger;
  }
}

// Clears a column of `row` with `unit`, whose entry there stands for one.
void eliminate(LinearForm& row, const LinearForm& unit, std::size_t column,
               const RealNumbers& reals) {
  const Element factor = RealNumbers::negated(std::exchange(row[column], {}));
  for (std::size_t j = column + 1; j < row.size(); ++j)
    row[j] = reals.add(row[j], reals.multiply(factor, unit[j]));
}

}  // namespace

Matrix solve(const Matrix& a, const Matrix& b, const RealNumbers& reals) {
  const std::size_t size = a.size();
  Matrix rows = beside(a, b);
  for (std::size_t k = 0; k < size; ++k) {
    pivot(rows, k, reals);
    const Element scale = reals.reciprocal(std::exchange(rows[k][k], {}));
    rows[k] = scaled({rows[k]}, scale, reals).front();
    for (std::size_t i = k + 1; i < size; ++i) eliminate(rows[i], rows[k], k, reals);
  }
  for (std::size_t k = size; k-- > 0;) {
    for (std::size_t i = 0; i < k; ++i) eliminate(rows[i], rows[k], k, reals);
  }
  return columns(rows, size, b.front().size());
}

Matrix inverse(const Matrix& a, const RealNumbers& reals) {
  return solve(a, diagonal(a.size(), reals.one()), reals);
}

}  // namespace scanjit::analysis
