// Writes matrix arithmetic as IR, an entry at a time.
#include "analysis/algebra/matrix.hpp"

#include <fmt/format.h>

#include <utility>

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {

using namespace ir;

Matrix make_matrix(std::size_t rows, std::size_t columns,
                   const std::function<Element(std::size_t, std::size_t)>& entry) {
  Matrix matrix(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) matrix[i].push_back(entry(i, j));
  }
  return matrix;
}

Matrix diagonal(std::size_t size, const Element& element) {
  return make_matrix(size, size, [&](auto i, auto j) { return i == j ? element : Element(); });
}

Matrix transposed(const Matrix& a) {
  return make_matrix(a.front().size(), a.size(), [&](auto i, auto j) { return a[j][i]; });
}

Matrix mirrored(const Matrix& a) {
  return make_matrix(a.size(), a.size(), [&](auto i, auto j) { return i < j ? a[i][j] : a[j][i]; });
}

Matrix beside(Matrix a, const Matrix& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i].insert(a[i].end(), b[i].begin(), b[i].end());
  return a;
}

Matrix columns(const Matrix& a, std::size_t first, std::size_t count) {
  return make_matrix(a.size(), count, [&](auto i, auto j) { return a[i][first + j]; });
}

Matrix each_entry(Matrix a, const std::function<Element(const Element&)>& function) {
  for (LinearForm& row : a) {
    for (Element& entry : row) {
      if (!entry.empty()) entry = function(entry);
    }
  }
  return a;
}

Matrix sum(const Matrix& a, const Matrix& b, const Semiring& semiring) {
  return make_matrix(a.size(), a.front().size(),
                     [&](auto i, auto j) { return semiring.add(a[i][j], b[i][j]); });
}

Matrix product(const Matrix& a, const Matrix& b, const Semiring& semiring) {
  return product_plus(a, b, Matrix(a.size(), LinearForm(b.front().size())), semiring);
}

Matrix product_plus(const Matrix& a, const Matrix& b, Matrix c, const Semiring& semiring) {
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t j = 0; j < c[i].size(); ++j) {
      for (std::size_t k = 0; k < b.size(); ++k)
        c[i][j] = semiring.add(c[i][j], semiring.multiply(a[i][k], b[k][j]));
    }
  }
  return c;
}

Matrix scaled(const Matrix& a, const Element& factor, const Semiring& semiring) {
  return each_entry(a, [&](const Element& entry) { return semiring.multiply(factor, entry); });
}

LinearForm either(Expr condition, LinearForm a, const LinearForm& b, const Semiring& semiring) {
  const auto filled = [&](const Element& entry) { return entry.empty() ? semiring.zero() : entry; };
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) a[i] = select_each(condition, filled(a[i]), filled(b[i]));
  }
  return a;
}

Matrix either(Expr condition, Matrix a, const Matrix& b, const Semiring& semiring) {
  for (std::size_t i = 0; i < a.size(); ++i)
    a[i] = either(condition, std::move(a[i]), b[i], semiring);
  return a;
}

Support support_of(const Matrix& a) {
  Support support(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const Element& entry : a[i]) support[i].push_back(!entry.empty());
  }
  return support;
}

Support closure(Support support) {
  for (std::size_t via = 0; via < support.size(); ++via) {
    for (std::vector<bool>& row : support) {
      for (std::size_t j = 0; j < row.size() && row[via]; ++j) row[j] = row[j] || support[via][j];
    }
  }
  return support;
}

MatrixFields::MatrixFields(Monoid& monoid, const std::string& name, const Support& support,
                           bool symmetric, const Semiring& semiring)
    : size_(support.size()),
      first_(static_cast<int>(monoid.fields.size())),
      symmetric_(symmetric),
      zero_(semiring.zero()) {
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = symmetric ? i : 0; j < size_; ++j) {
      if (!support[i][j]) continue;
      places_.push_back({i, j});
      const std::string field = fmt::format("{}_{}{}", name, i, j);
      for (std::size_t word = 0; word < zero_.size(); ++word)
        add_field(monoid, word == 0 ? field : field + "_low", zero_[word]->type);
    }
  }
}

Matrix MatrixFields::unpack(Role role) const {
  Matrix matrix(size_, LinearForm(size_));
  for (int field = first_; const auto& [row, column] : places_) {
    for (const Expr word : zero_)
      matrix[row][column].push_back(word->graph->variable(role, field++, word->type));
    if (symmetric_) matrix[column][row] = matrix[row][column];
  }
  return matrix;
}

Tuple MatrixFields::pack(const Matrix& matrix) const {
  Tuple fields;
  for (const auto& [row, column] : places_) {
    const Element& entry = matrix[row][column].empty() ? zero_ : matrix[row][column];
    fields.insert(fields.end(), entry.begin(), entry.end());
  }
  return fields;
}

}  // namespace scanjit::analysis
