// If the step is `A (I + P J)^-1 P A' + C`, all three matrices show at `P = 0`. There its value is
// `C`, and its derivative is `dP -> A dP A'`. Its divisors multiply to `det(I + P J)`, up to a
// coefficient, so the gradient of their logarithms is `J`. Two rational functions that agree at a
// few random points are the same, which tells whether it is.
#include "analysis/algebra/riccati_step.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/algebra/divisors.hpp"
#include "analysis/algebra/tangents.hpp"
#include "analysis/facts/probe.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;
using Place = Arrangement::Place;

double draw(std::uint64_t seed) {
  return static_cast<double>(std::mt19937_64(seed)() >> 11) * 0x1p-53;
}

// An ordinary row, and a positive definite state. Parameters leave their defaults, since a run may
// too, but equal ones stay equal so that a symmetric table stays symmetric.
Probe random_point(const Component& component, const Arrangement& arrangement, std::uint64_t seed) {
  Probe probe(component.op());
  seed <<= 16;
  for (const Expr node : post_order(component.step())) {
    if (node->op != Op::Variable) continue;
    const auto usual = node->is(Role::Parameter)
                           ? component.op().parameters[node->variable.index].default_value
                           : std::nullopt;
    if (!usual) probe.set(node, draw(++seed) + (is_float(node->type) ? 0.5 : 1.5));
    if (usual && is_float(node->type)) {
      const auto number = usual->as<double>();
      probe.set(node, number == 0 ? 0x1p-10 : number * (1 + draw(usual->bits) / 16));
    }
  }
  for (std::size_t i = 0; const auto& [row, column] : arrangement.places) {
    const double number = draw(seed + 1 + row * arrangement.size + column);
    probe.set(component.state()[i++], row == column ? 1 + number : number / 4);
  }
  return probe;
}

class Reader {
 public:
  Reader(const Component& component, const Arrangement& arrangement, const RealNumbers& reals)
      : component_(component),
        arrangement_(arrangement),
        reals_(reals),
        at_zero_(component, std::vector<Element>(component.size()), reals) {}

  // The entry of `A` that is largest on an ordinary row. The others are found in proportion to it.
  Place largest_of_a() {
    const std::size_t size = arrangement_.size;
    Tuple squares;
    for (std::size_t i = 0; i < size * size; ++i)
      squares.push_back(reals_.project(square({i / size, i % size}), Type::F64));
    const Values values = random_point(component_, arrangement_, 0)(Interpreter(squares));
    const auto number = [](Value value) { return value.as<double>(); };
    const auto at =
        static_cast<std::size_t>(std::ranges::max_element(values, {}, number) - values.begin());
    return {at / size, at % size};
  }

  Riccati map(const Place& pivot) {
    const std::size_t size = arrangement_.size;
    const auto symmetric = [&](const auto& entry) {
      return mirrored(
          make_matrix(size, size, [&](auto i, auto j) { return i > j ? Element() : entry(i, j); }));
    };
    return {a(pivot), symmetric([&](auto i, auto j) { return information(i, j); }),
            symmetric([&](auto i, auto j) { return at_zero_.value(result(i, j)); })};
  }

 private:
  [[nodiscard]] Expr result(std::size_t i, std::size_t j) const {
    return component_.step()[arrangement_.holders(i, j).front()];
  }
  // `A_ik A_jl + A_il A_jk`, or only the first term if `k` is `l`.
  Element slope(std::size_t i, std::size_t j, std::size_t k, std::size_t l) {
    return at_zero_.slope(result(i, j), arrangement_.holders(k, l));
  }
  Element square(const Place& of) { return slope(of.row, of.row, of.column, of.column); }
  [[nodiscard]] Element half(const Element& x) const {
    return reals_.multiply(x, reals_.constant(0.5));
  }

  Matrix a(const Place& pivot) {
    const auto [p, q] = pivot;
    const Element scale = reals_.reciprocal(reals_.root(square(pivot)));
    const auto over_pivot = [&](const Element& x) { return reals_.multiply(x, scale); };
    return make_matrix(arrangement_.size, arrangement_.size, [&, p = p, q = q](auto i, auto k) {
      Element in_column = over_pivot(slope(i, p, q, q));
      if (k == q) return in_column;
      Element in_row = over_pivot(half(slope(p, p, k, q)));
      if (i == p) return in_row;
      return over_pivot(reals_.difference(slope(i, p, k, q), reals_.multiply(in_column, in_row)));
    });
  }

  Element information(std::size_t i, std::size_t j) {
    Element total;
    for (const Expr divisor : divisors_of(component_)) {
      total = reals_.add(total, reals_.multiply(at_zero_.slope(divisor, arrangement_.holders(i, j)),
                                                reals_.reciprocal(at_zero_.value(divisor))));
    }
    return i == j ? total : half(total);
  }

  const Component& component_;
  const Arrangement& arrangement_;
  const RealNumbers& reals_;
  Tangents at_zero_;
};

// Both sides are more precise than the state, so only the coefficients' own rounding parts them.
bool is_the_step(const Riccati& map, const Component& component, const Arrangement& arrangement,
                 const RealNumbers& reals) {
  constexpr int kTrials = 6;
  const bool single = component.state().front()->type == Type::F32;
  const Matrix p = arrangement.gather(component.state(), reals);
  const Matrix mapped = apply(map, p, reals);
  std::vector<Element> point;
  for (const auto& [row, column] : arrangement.places) point.push_back(p[row][column]);
  const Tangents step(component, point, reals);
  Tuple sides;
  for (std::size_t i = 0; const auto& [row, column] : arrangement.places) {
    sides.push_back(reals.project(step.value(component.step()[i++]), Type::F64));
    sides.push_back(reals.project(mapped[row][column], Type::F64));
  }

  const Interpreter evaluate(sides);
  int passed = 0;
  for (int trial = 1; trial <= kTrials; ++trial) {
    const Values values = random_point(component, arrangement, trial)(evaluate);
    double size = 0;
    double gap = 0;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      size += std::abs(values[i].as<double>());
      gap += std::abs(values[i].as<double>() - values[i + 1].as<double>());
    }
    if (!std::isfinite(size)) continue;  // The row is outside the step's domain.
    if (!(gap <= size * (single ? 0x1p-21 : 0x1p-49))) return false;
    ++passed;
  }
  return passed > 1;
}

}  // namespace

std::optional<Riccati> read_riccati(const Component& component, const Arrangement& arrangement,
                                    const RealNumbers& reals) {
  const RealNumbers doubles(component.graph(), false);
  const Place pivot = Reader(component, arrangement, doubles).largest_of_a();
  Riccati map = Reader(component, arrangement, reals).map(pivot);
  if (!is_the_step(map, component, arrangement, reals)) return std::nullopt;
  return map;
}

}  // namespace scanjit::analysis
