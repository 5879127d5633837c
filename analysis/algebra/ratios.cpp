// Every dependent value is a ratio of two forms. A sum needs a common denominator, and a product
// needs one form to cancel.
#include "analysis/algebra/ratios.hpp"

#include <unordered_map>
#include <utility>

#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// `factor * above / below`. Only a reciprocal keeps a factor apart, so that `above` can cancel.
struct Ratio {
  LinearForm above{};
  LinearForm below{};
  Expr factor{};
};

class RatioReader {
 public:
  RatioReader(const Component& component, const Matrix& start, const RealNumbers& reals)
      : component_(&component), start_(&start), reals_(&reals) {}

  bool read(Expr node) {
    const std::optional<Ratio> ratio = is_float(node->type) ? derive(node) : std::nullopt;
    if (ratio) known_[node] = *ratio;
    return ratio.has_value();
  }

  // With no factor. A coefficient is put over `below`.
  [[nodiscard]] Ratio of(Expr node, const LinearForm& below) const {
    if (!component_->is_dependent(node)) return {times(below, node), below};
    const Ratio& ratio = known_.at(node);
    return {times(ratio.above, ratio.factor), ratio.below};
  }
  [[nodiscard]] Ratio of(Expr node) const { return of(node, start_->back()); }

 private:
  [[nodiscard]] LinearForm times(const LinearForm& form, Expr factor) const {
    if (!factor) return form;
    return scaled({form}, reals_->coefficient(factor), *reals_).front();
  }

  static Ratio negated(Ratio ratio) {
    for (Element& entry : ratio.above) entry = RealNumbers::negated(entry);
    return ratio;
  }

  [[nodiscard]] std::optional<Ratio> add(const Ratio& a, const Ratio& b) const {
    if (a.below != b.below) return std::nullopt;
    return Ratio{sum({a.above}, {b.above}, *reals_).front(), a.below};
  }

  [[nodiscard]] std::optional<Ratio> cancel(Ratio a, Ratio b) const {
    if (a.below != b.above) std::swap(a, b);
    if (a.below != b.above) return std::nullopt;
    return Ratio{times(times(a.above, a.factor), b.factor), b.below};
  }

  [[nodiscard]] std::optional<Ratio> multiply(Expr a, Expr b) const {
    if (!component_->is_dependent(a)) std::swap(a, b);
    if (!component_->is_dependent(a)) return of(a * b);
    if (component_->is_dependent(b)) return cancel(known_.at(a), known_.at(b));
    const Ratio ratio = of(a);
    return Ratio{times(ratio.above, b), ratio.below};
  }

  [[nodiscard]] std::optional<Ratio> divide(Expr a, Expr b) const {
    if (!component_->is_dependent(b)) {
      const Ratio ratio = of(a);
      const Element factor = reals_->reciprocal(reals_->embed(b));
      return Ratio{scaled({ratio.above}, factor, *reals_).front(), ratio.below};
    }
    const Ratio divisor = of(b);
    if (!component_->is_dependent(a)) return Ratio{divisor.below, divisor.above, a};
    return cancel(known_.at(a), {divisor.below, divisor.above});
  }

  [[nodiscard]] std::optional<Ratio> derive(Expr node) const {
    switch (node->op) {
      case Op::Variable: return Ratio{(*start_)[component_->position(node)], start_->back()};
      case Op::Cast: return known_.at(node[0]);
      case Op::Neg: return negated(of(node[0]));
      case Op::Add:
      case Op::Sub: {
        const LinearForm& below = known_.at(node[component_->is_dependent(node[0]) ? 0 : 1]).below;
        const Ratio second = of(node[1], below);
        return add(of(node[0], below), node->op == Op::Add ? second : negated(second));
      }
      case Op::Mul: return multiply(node[0], node[1]);
      case Op::Div: return divide(node[0], node[1]);
      case Op::Fma: {
        const std::optional<Ratio> term = multiply(node[0], node[1]);
        return term ? add(*term, of(node[2], term->below)) : term;
      }
      case Op::Select: {
        const Ratio a = of(node[1]);
        const Ratio b = of(node[2]);
        return Ratio{either(node[0], a.above, b.above, *reals_),
                     either(node[0], a.below, b.below, *reals_)};
      }
      default: return std::nullopt;
    }
  }

  const Component* component_;
  const Matrix* start_;
  const RealNumbers* reals_;
  std::unordered_map<Expr, Ratio> known_;
};

}  // namespace

std::optional<Matrix> advance_ratios(const Component& component, const Matrix& start,
                                     const RealNumbers& reals) {
  RatioReader reader(component, start, reals);
  for (const Expr node : component.dependents()) {
    if (!reader.read(node)) return std::nullopt;
  }
  const LinearForm below = reader.of(component.step().front()).below;
  Matrix matrix;
  for (const Expr value : component.step()) {
    Ratio ratio = reader.of(value, below);
    if (ratio.below != below) return std::nullopt;
    matrix.push_back(std::move(ratio.above));
  }
  matrix.push_back(below);
  return matrix;
}

}  // namespace scanjit::analysis
