// Matrices over a semiring, whose structural zeros cost no operation and no field of a map.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "analysis/algebra/semiring.hpp"

namespace scanjit::analysis {

/// By rows. That of a linear step has a form for each of the component's variables.
using Matrix = std::vector<LinearForm>;

/// Entry `(i, j)` is `entry(i, j)`.
Matrix make_matrix(std::size_t rows, std::size_t columns,
                   const std::function<Element(std::size_t, std::size_t)>& entry);
/// `element` times the identity.
Matrix diagonal(std::size_t size, const Element& element);
Matrix transposed(const Matrix& a);
/// The symmetric matrix with the upper triangle of `a`.
Matrix mirrored(const Matrix& a);
/// The columns of `a` and then those of `b`; and `count` columns of `a`.
Matrix beside(Matrix a, const Matrix& b);
Matrix columns(const Matrix& a, std::size_t first, std::size_t count);
/// `function` of each entry but the structural zeros.
Matrix each_entry(Matrix a, const std::function<Element(const Element&)>& function);

Matrix sum(const Matrix& a, const Matrix& b, const Semiring& semiring);
Matrix product(const Matrix& a, const Matrix& b, const Semiring& semiring);
/// `a b + c`, with each product added in turn to the entry of `c`.
Matrix product_plus(const Matrix& a, const Matrix& b, Matrix c, const Semiring& semiring);
Matrix scaled(const Matrix& a, const Element& factor, const Semiring& semiring);

/// `condition ? a : b`, which is a structural zero only where both are.
LinearForm either(ir::Expr condition, LinearForm a, const LinearForm& b, const Semiring& semiring);
Matrix either(ir::Expr condition, Matrix a, const Matrix& b, const Semiring& semiring);

/// Which entries of a square matrix can be other than zero.
using Support = std::vector<std::vector<bool>>;

Support support_of(const Matrix& a);
/// The support of any product of one or more matrices that have `support`.
Support closure(Support support);

/// Where a square matrix lies among a map's fields.
class MatrixFields {
 public:
  /// Adds the fields `name_ij` to `monoid`. A symmetric matrix has them for its upper triangle.
  MatrixFields(Monoid& monoid, const std::string& name, const Support& support, bool symmetric,
               const Semiring& semiring);

  /// The matrix that the variables of `role` stand for.
  [[nodiscard]] Matrix unpack(ir::Role role) const;
  /// The values of the fields.
  [[nodiscard]] ir::Tuple pack(const Matrix& matrix) const;

 private:
  struct Place {
    std::size_t row;
    std::size_t column;
  };

  std::vector<Place> places_;
  std::size_t size_;
  int first_;
  bool symmetric_;
  Element zero_;
};

}  // namespace scanjit::analysis
