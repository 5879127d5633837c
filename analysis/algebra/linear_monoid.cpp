// Lays a sparse matrix out as a map's fields, and writes the matrix products as IR.
#include "analysis/algebra/linear_monoid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "analysis/algebra/pattern.hpp"
#include "analysis/facts/effort.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Where the entries that vary lie among a map's fields.
class Layout {
 public:
  Layout(Pattern pattern, const Semiring& semiring)
      : pattern_(std::move(pattern)), zero_(semiring.zero()), one_(semiring.one()) {}

  [[nodiscard]] std::vector<Field> fields(const Semiring& semiring) const {
    std::vector<Field> fields;
    const std::size_t size = pattern_.size();
    for_each_word([&](std::size_t i, std::size_t j, std::size_t word) {
      std::string name = j == size ? "offset" : "scale";
      if (size > 1) name += j == size ? fmt::format("_{}", i) : fmt::format("_{}{}", i, j);
      fields.push_back({name + semiring.suffix(word), zero_[word]->type});
    });
    return fields;
  }

  // The matrix that the variables of `role` stand for.
  [[nodiscard]] Matrix unpack(Role role) const {
    Matrix matrix;
    for (const std::vector<Entry>& entries : pattern_) {
      LinearForm& form = matrix.emplace_back();
      for (const Entry entry : entries) form.push_back(entry == Entry::One ? one_ : Element());
    }
    int field = 0;
    for_each_word([&](std::size_t i, std::size_t j, std::size_t word) {
      matrix[i][j].push_back(zero_[word]->graph->variable(role, field++, zero_[word]->type));
    });
    return matrix;
  }

  // `absent` stands in for the entries that have a field here but no value in `matrix`.
  [[nodiscard]] Tuple pack(const Matrix& matrix, const Element& absent) const {
    Tuple fields;
    for_each_word([&](std::size_t i, std::size_t j, std::size_t word) {
      fields.push_back((matrix[i][j].empty() ? absent : matrix[i][j])[word]);
    });
    return fields;
  }

 private:
  template <class Visit>
  void for_each_word(Visit visit) const {
    for (std::size_t i = 0; i < pattern_.size(); ++i) {
      for (std::size_t j = 0; j < pattern_[i].size(); ++j) {
        if (pattern_[i][j] != Entry::Varies) continue;
        for (std::size_t word = 0; word < zero_.size(); ++word) visit(i, j, word);
      }
    }
  }

  Pattern pattern_;
  Element zero_;
  Element one_;
};

std::vector<Element> offsets_of(const Matrix& matrix) {
  std::vector<Element> offsets;
  for (const LinearForm& form : matrix) offsets.push_back(form.back());
  return offsets;
}

Element evaluate(const LinearForm& form, const std::vector<Element>& values,
                 const Semiring& semiring) {
  Element sum;
  for (std::size_t k = 0; k < values.size(); ++k) {
    sum = semiring.add(sum, semiring.act(form[k], values[k]));
  }
  return semiring.add(sum, form.back());
}

Matrix compose(const Matrix& first, const Matrix& then, const Semiring& semiring) {
  const std::size_t size = first.size();
  Matrix product(size, LinearForm(size + 1));
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t k = 0; k < size; ++k) {
        product[i][j] = semiring.add(product[i][j], semiring.multiply(then[i][k], first[k][j]));
      }
    }
    product[i].back() = evaluate(then[i], offsets_of(first), semiring);
  }
  return product;
}

Matrix transformed(Matrix matrix, const auto& transform) {
  for (LinearForm& form : matrix) {
    for (Element& entry : form) {
      if (!entry.empty()) entry = transform(entry);
    }
  }
  return matrix;
}

// A single multiplier is a bare product, which cancels nothing.
Matrix settled(const Matrix& matrix, const Semiring& semiring) {
  if (matrix.size() == 1) return matrix;
  return transformed(matrix, [&](const Element& entry) { return semiring.settle(entry); });
}

// A multiplier that is the same on every row never comes back from the bottom of the range.
bool multipliers_vary(const Matrix& row, const Component& component) {
  return std::ranges::any_of(row, [&](const LinearForm& form) {
    return std::any_of(form.begin(), form.end() - 1, [&](const Element& entry) {
      return !entry.empty() && !is_fixed(component, entry[0], false);
    });
  });
}

Matrix flushed(Matrix matrix, const Semiring& semiring) {
  std::vector<Element*> places;
  std::vector<Element> multipliers;
  for (LinearForm& form : matrix) {
    for (Element& entry : std::span(form).first(matrix.size())) {
      if (entry.empty()) continue;
      places.push_back(&entry);
      multipliers.push_back(entry);
    }
  }
  multipliers = semiring.flush(std::move(multipliers));
  for (std::size_t i = 0; i < places.size(); ++i) *places[i] = multipliers[i];
  return matrix;
}

// The step on each of the map's columns. It forms no matrix for the row, so an update of low rank
// takes n^2 products and not n^3.
Matrix stepped(const Matrix& map, const Component& component, const Semiring& semiring) {
  FormReader forms(component, semiring);
  for (std::size_t i = 0; i < map.size(); ++i) forms.assume(component.state()[i], map[i]);
  for (const Expr node : component.dependents()) forms.read(node);
  Matrix result;
  for (const Expr value : component.step()) result.push_back(forms.of(value));
  return result;
}

double effort_of_multipliers(const Matrix& matrix) {
  Tuple words;
  for (const LinearForm& form : matrix) {
    for (const Element& entry : std::span(form).first(matrix.size()))
      words.insert(words.end(), entry.begin(), entry.end());
  }
  return effort_of(words);
}

Matrix extend(const Matrix& map, const Matrix& row, const Component& component,
              const Semiring& semiring) {
  Matrix extended = settled(compose(map, row, semiring), semiring);
  std::vector<Element> offsets = offsets_of(map);
  for (Element& offset : offsets) {
    if (offset.empty()) offset = semiring.zero();
  }
  if (const auto advanced = semiring.advance(component, offsets)) {
    if (map.size() > 1) {
      Matrix other = settled(stepped(map, component, semiring), semiring);
      if (effort_of_multipliers(other) < effort_of_multipliers(extended))
        extended = std::move(other);
    }
    for (std::size_t i = 0; i < extended.size(); ++i) extended[i].back() = (*advanced)[i];
  }
  return extended;
}

Tuple decode(const Matrix& map, const Tuple& state, const Semiring& semiring) {
  std::vector<Element> values;
  for (const Expr variable : state) values.push_back(semiring.embed(variable));
  Tuple decoded;
  for (std::size_t i = 0; i < state.size(); ++i) {
    decoded.push_back(semiring.project(evaluate(map[i], values, semiring), state[i]->type));
  }
  return decoded;
}

// A map that does not reset. If no row has an offset, its offsets are only room for a reset's
// state.
Matrix as_function(Matrix map, const Matrix& row) {
  if (std::ranges::all_of(offsets_of(row), [](const Element& offset) { return offset.empty(); })) {
    for (LinearForm& form : map) form.back().clear();
  }
  return map;
}

// After a reset the offsets are the state, and the multipliers mean nothing.
HeldState held_in_offsets(const Reset& reset, const Layout& layout, const Semiring& semiring) {
  const std::size_t size = reset.fresh.size();
  const Matrix map = layout.unpack(Role::Map);
  Matrix stored(size, LinearForm(size + 1));
  Tuple loaded;
  for (std::size_t i = 0; i < size; ++i) {
    stored[i].back() = semiring.embed(reset.fresh[i]);
    loaded.push_back(semiring.project(map[i].back(), reset.fresh[i]->type));
  }
  return {layout.pack(stored, Element(semiring.zero().size())), loaded};
}

}  // namespace

Monoid linear_monoid(const Reset& reset, const Matrix& row, const Semiring& semiring) {
  const Layout layout(closed_pattern(row, semiring, reset.happens()), semiring);
  const Matrix map = layout.unpack(Role::Map);
  const Matrix then = as_function(layout.unpack(Role::Then), row);
  const Element zero = semiring.zero();
  const bool flushes = multipliers_vary(row, reset.rest);
  const auto stored = [&](const Matrix& matrix) {
    return layout.pack(flushes ? flushed(matrix, semiring) : matrix, zero);
  };
  const Matrix composed = transformed(compose(map, then, semiring),
                                      [&](const Element& entry) { return semiring.reduce(entry); });
  Monoid monoid{.family = "affine",
                .algebra = semiring.name(),
                .fields = layout.fields(semiring),
                .encode = layout.pack(row, zero),
                .extend = stored(extend(map, row, reset.rest, semiring)),
                .compose = stored(settled(composed, semiring)),
                .decode = decode(as_function(map, row), reset.rest.state(), semiring),
                .fidelity = semiring.fidelity()};
  if (!reset.happens()) return monoid;
  return with_reset(std::move(monoid), reset, held_in_offsets(reset, layout, semiring));
}

Match match_linear(const Component& component, const Semiring& semiring) {
  const Reset reset = split_reset(component);
  const auto row = linearise(reset.rest, semiring);
  if (const auto* decline = std::get_if<Decline>(&row)) return *decline;
  return linear_monoid(reset, std::get<Matrix>(row), semiring);
}

}  // namespace scanjit::analysis
