// Tries the usual layouts of a symmetric matrix until the step is a Riccati map on every branch.
#include "analysis/families/riccati.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/algebra/branches.hpp"
#include "analysis/algebra/divisors.hpp"
#include "analysis/algebra/riccati_step.hpp"
#include "analysis/algebra/sensitivity.hpp"
#include "analysis/algebra/tangents.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;
using Place = Arrangement::Place;

constexpr std::size_t kMaxSize = 4;
constexpr std::size_t kMaxNodes = 4000;  // Over all branches.

// The whole matrix, either triangle, or the diagonal first. Of a 2 x 2 matrix, any order.
std::vector<Arrangement> arrangements(std::size_t variables) {
  std::vector<Arrangement> found;
  for (std::size_t size = 2; size <= kMaxSize; ++size) {
    std::vector<Place> whole;
    std::vector<Place> upper;
    std::vector<Place> lower;
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        whole.push_back({std::min(i, j), std::max(i, j)});
        if (j >= i) upper.push_back(whole.back());
        if (j <= i) lower.push_back(whole.back());
      }
    }
    std::vector<Place> diagonal_first = upper;
    std::ranges::sort(diagonal_first, {},
                      [](Place at) { return std::pair(at.row != at.column, at); });
    for (std::vector<Place> places : {whole, upper, lower, diagonal_first}) {
      if (places.size() != variables) continue;
      do {
        found.push_back({size, places});
      } while (size == 2 && std::ranges::next_permutation(places).found);
      if (size == 2) break;
    }
  }
  return found;
}

std::optional<Riccati> read_branches(const std::vector<Branch>& branches,
                                     const Arrangement& arrangement, const RealNumbers& reals) {
  std::vector<Riccati> maps;
  for (const Branch& branch : branches) {
    std::optional<Riccati> map = read_riccati(branch.step, arrangement, reals);
    if (!map) return std::nullopt;
    maps.push_back(*std::move(map));
  }
  return join_branches(branches, maps, [&](Expr when, const Riccati& x, const Riccati& y) {
    return Riccati{either(when, x.a, y.a, reals), either(when, x.j, y.j, reals),
                   either(when, x.c, y.c, reals)};
  });
}

// A covariance is held to the two deviations that it is a product of. A variance that an exact
// measurement has cancelled is held to a part of the others.
Tuple scales_of(const Component& component, const Arrangement& arrangement) {
  const Type type = widest_float(component);
  Tuple variances;
  Expr trace;
  for (std::size_t i = 0; i < arrangement.size; ++i) {
    variances.push_back(magnitude(cast(type, component.state()[arrangement.holders(i, i)[0]])));
    trace = trace ? trace + variances.back() : variances.back();
  }
  const auto deviation = [&](std::size_t i) {
    return call(Op::Sqrt, variances[i] + trace * constant_like(trace, 0x1p-14));
  };
  Tuple scales;
  for (const auto& [row, column] : arrangement.places)
    scales.push_back(deviation(row) * deviation(column));
  return scales;
}

}  // namespace

Match match_riccati(const Component& component) {
  const std::vector<Arrangement> candidates = arrangements(component.size());
  if (candidates.empty() || component.dependents().size() > kMaxNodes ||
      divisors_of(component).empty()) {
    return Decline{};
  }
  const Reset reset = split_reset(without_zero_guards(component));
  const auto branches = split_branches(reset.rest);
  if (!branches) return Decline{};
  std::size_t nodes = 0;
  for (const Branch& branch : *branches) {
    nodes += branch.step.dependents().size();
    if (nodes > kMaxNodes || !is_algebraic(branch.step)) return Decline{};
  }

  const RealNumbers reals(component.graph(), widest_float(component) == Type::F64);
  for (const Arrangement& arrangement : candidates) {
    const std::optional<Riccati> row = read_branches(*branches, arrangement, reals);
    if (!row) continue;
    Monoid monoid = riccati_monoid(reset, *row, arrangement, reals);
    monoid.tolerance.scales = scales_of(component, arrangement);
    return monoid;
  }
  return Decline{};
}

}  // namespace scanjit::analysis
