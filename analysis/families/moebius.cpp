// A map is the matrix of `(a s + b) / (c s + d)`. As for affine maps, its entries have about twice
// the state's precision.
#include "analysis/families/moebius.hpp"

#include <optional>
#include <vector>

#include "analysis/algebra/branches.hpp"
#include "analysis/algebra/projective_monoid.hpp"
#include "analysis/algebra/rational.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

Matrix matrix_of(const Fraction& fraction, const RealNumbers& reals) {
  return make_matrix(2, 2, [&](std::size_t i, std::size_t j) {
    Element entry;
    for (const Term& term : fraction[2 * i + j]) {
      Element value = reals.constant(static_cast<double>(term.count));
      for (const Expr factor : term.factors) value = reals.multiply(value, reals.embed(factor));
      entry = reals.add(entry, value);
    }
    return entry;
  });
}

}  // namespace

Match match_moebius(const Component& component) {
  const Type type = component.state().front()->type;
  if (component.size() != 1 || !is_float(type)) return Decline{};
  const Reset reset = split_reset(component);
  const auto branches = split_branches(reset.rest);
  if (!branches) return Decline{};
  const RealNumbers reals(component.graph(), type == Type::F64);
  std::vector<Matrix> matrices;
  for (const Branch& branch : *branches) {
    const std::optional<Fraction> fraction = as_fraction(branch.step);
    if (!fraction) return Decline{};
    matrices.push_back(matrix_of(*fraction, reals));
  }
  const Matrix row = join_branches(
      *branches, matrices,
      [&](Expr when, const Matrix& a, const Matrix& b) { return either(when, a, b, reals); });
  if (row[1][0].empty()) return Decline{};
  Monoid monoid = projective_monoid(reset, {.row = row}, reals);
  monoid.family = "moebius";
  monoid.algebra = "(a s + b) / (c s + d), " + reals.name();
  return monoid;
}

}  // namespace scanjit::analysis
