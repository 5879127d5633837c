// The monoid of the maps `P -> A (I + P J)^-1 P A' + C` on symmetric matrices.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/algebra/matrix.hpp"
#include "analysis/algebra/reals.hpp"
#include "analysis/algebra/reset.hpp"

namespace scanjit::analysis {

struct Riccati {
  Matrix a{};
  Matrix j{};  ///< What the rows tell of the state before them. It is symmetric,
  Matrix c{};  ///< as is the result for `P = 0`.
};

Matrix apply(const Riccati& map, const Matrix& p, const RealNumbers& reals);

/// Where a stage's variables lie in a symmetric matrix. One entry may have two, mirrored.
struct Arrangement {
  struct Place {
    std::size_t row = 0;
    std::size_t column = 0;  ///< Not before `row`.

    auto operator<=>(const Place&) const = default;
  };
  std::size_t size = 0;
  std::vector<Place> places{};

  /// The positions of the variables that hold an entry.
  [[nodiscard]] std::vector<std::size_t> holders(std::size_t row, std::size_t column) const;
  /// From a value for each variable, and back.
  [[nodiscard]] Matrix gather(const ir::Tuple& values, const RealNumbers& reals) const;
  [[nodiscard]] ir::Tuple scatter(const Matrix& p, const ir::Tuple& like,
                                  const RealNumbers& reals) const;
};

/// `row` is the map of `reset.rest`.
Monoid riccati_monoid(const Reset& reset, const Riccati& row, const Arrangement& arrangement,
                      const RealNumbers& reals);

}  // namespace scanjit::analysis
