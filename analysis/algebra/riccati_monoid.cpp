// The triple stays bounded for as long as noise drives the filter, where the 2n x 2n matrix of the
// same map soon becomes singular. With no noise at all `A` may grow for ever, as a forgetting
// factor makes it. The inverse of `P` is then linear, and its maps only decay.
#include "analysis/algebra/riccati_monoid.hpp"

#include <algorithm>
#include <utility>

#include "analysis/algebra/elimination.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// `a' x a + c`
Matrix congruence(const Matrix& a, const Matrix& x, const Matrix& c, const RealNumbers& reals) {
  return product_plus(transposed(a), product(x, a, reals), c, reals);
}

Riccati compose(const Riccati& first, const Riccati& then, const RealNumbers& reals) {
  const std::size_t size = first.c.size();
  const Matrix both = solve(product_plus(first.c, then.j, diagonal(size, reals.one()), reals),
                            beside(first.a, first.c), reals);
  const Matrix a = columns(both, 0, size);
  return {product(then.a, a, reals),
          product_plus(transposed(first.a), product(then.j, a, reals), first.j, reals),
          congruence(transposed(then.a), mirrored(columns(both, size, size)), then.c, reals)};
}

// Entries stay zero between the groups of indices that none of the matrices join.
Support blocks_of(const std::vector<Matrix>& matrices) {
  const std::size_t size = matrices.front().size();
  Support joined(size, std::vector<bool>(size));
  for (const Matrix& matrix : matrices) {
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j)
        joined[i][j] = joined[i][j] || i == j || !matrix[i][j].empty() || !matrix[j][i].empty();
    }
  }
  return closure(joined);
}

class Builder {
 public:
  Builder(const Reset& reset, const Arrangement& arrangement, const RealNumbers& reals)
      : reset_(reset),
        arrangement_(arrangement),
        reals_(reals),
        old_(arrangement.gather(reset.rest.state(), reals)),
        fresh_(reset.happens() ? arrangement.gather(reset.fresh, reals)
                               : diagonal(arrangement.size, {})) {}

  // After a reset, `C` is the state.
  Monoid of_covariance(const Riccati& row) && {
    const Support blocks = blocks_of({row.a, row.j, row.c, fresh_});
    const MatrixFields a(monoid_, "a", blocks, false, reals_);
    const MatrixFields j(monoid_, "j", blocks, true, reals_);
    const MatrixFields c(monoid_, "c", blocks, true, reals_);
    const auto pack = [&](const Riccati& map) {
      return joined({a.pack(map.a), j.pack(map.j), c.pack(map.c)});
    };
    const auto unpack = [&](Role role) {
      return Riccati{a.unpack(role), j.unpack(role), c.unpack(role)};
    };
    const Riccati map = unpack(Role::Map);
    monoid_.algebra = "A (I + P J)^-1 P A' + C, " + reals_.name();
    monoid_.encode = pack(row);
    monoid_.extend = pack(compose(map, row, reals_));
    monoid_.compose = pack(compose(map, unpack(Role::Then), reals_));
    monoid_.decode = state(apply(map, old_, reals_));
    return holding(c.pack(fresh_), state(map.c));
  }

  // The maps are `Y -> B' Y B + Z` for `Y = P^-1`. After a reset, `Z` is that.
  Monoid of_information(const Riccati& row) && {
    const Matrix row_b = inverse(row.a, reals_);
    const Matrix row_z = congruence(row_b, row.j, row.c, reals_);
    const MatrixFields b(monoid_, "b", closure(support_of(row_b)), false, reals_);
    const MatrixFields z(monoid_, "z", blocks_of({row_b, row_z, fresh_}), true, reals_);
    const Matrix map_b = b.unpack(Role::Map);
    const Matrix map_z = z.unpack(Role::Map);
    const auto followed_by = [&](const Matrix& then_b, const Matrix& then_z) {
      return joined({b.pack(product(map_b, then_b, reals_)),
                     z.pack(congruence(then_b, map_z, then_z, reals_))});
    };
    const auto invert = [&](const Matrix& x) { return mirrored(inverse(mirrored(x), reals_)); };
    monoid_.algebra = "(B' P^-1 B + Z)^-1, " + reals_.name();
    monoid_.encode = joined({b.pack(row_b), z.pack(row_z)});
    monoid_.extend = followed_by(row_b, row_z);
    monoid_.compose = followed_by(b.unpack(Role::Then), z.unpack(Role::Then));
    monoid_.decode = state(invert(congruence(map_b, invert(old_), map_z, reals_)));
    if (!reset_.happens()) return std::move(monoid_);
    return holding(z.pack(invert(fresh_)), state(invert(map_z)));
  }

 private:
  static Tuple joined(const std::vector<Tuple>& parts) {
    Tuple all;
    for (const Tuple& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  [[nodiscard]] Tuple state(const Matrix& p) const {
    return arrangement_.scatter(p, reset_.rest.state(), reals_);
  }

  // `store` is for the last of the fields.
  Monoid holding(const Tuple& store, const Tuple& load) {
    const Tuple others(monoid_.fields.size() - store.size());
    return with_reset(std::move(monoid_), reset_, {joined({others, store}), load});
  }

  const Reset& reset_;
  const Arrangement& arrangement_;
  const RealNumbers& reals_;
  Matrix old_;
  Matrix fresh_;
  Monoid monoid_{.family = "riccati", .fidelity = Monoid::Fidelity::Rounded};
};

}  // namespace

Matrix apply(const Riccati& map, const Matrix& p, const RealNumbers& reals) {
  const Matrix none = diagonal(p.size(), {});
  return compose({none, none, p}, map, reals).c;
}

std::vector<std::size_t> Arrangement::holders(std::size_t row, std::size_t column) const {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] == Place{std::min(row, column), std::max(row, column)}) positions.push_back(i);
  }
  return positions;
}

Matrix Arrangement::gather(const Tuple& values, const RealNumbers& reals) const {
  return make_matrix(
      size, size, [&](auto i, auto j) { return reals.coefficient(values[holders(i, j).front()]); });
}

Tuple Arrangement::scatter(const Matrix& p, const Tuple& like, const RealNumbers& reals) const {
  Tuple values;
  for (const auto& [row, column] : places)
    values.push_back(reals.project(p[row][column], like[values.size()]->type));
  return values;
}

Monoid riccati_monoid(const Reset& reset, const Riccati& row, const Arrangement& arrangement,
                      const RealNumbers& reals) {
  Builder builder(reset, arrangement, reals);
  return row.c == diagonal(arrangement.size, {}) ? std::move(builder).of_information(row)
                                                 : std::move(builder).of_covariance(row);
}

}  // namespace scanjit::analysis
