// Builds linear forms from the variables up.
#include "analysis/algebra/linear_form.hpp"

#include <fmt/format.h>

#include <utility>

#include "analysis/algebra/blame.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {

using namespace ir;

std::variant<Matrix, Decline> linearise(const Component& component, const Semiring& semiring) {
  return linearise(component, semiring, component.dependents());
}

std::variant<Matrix, Decline> linearise(const Component& component, const Semiring& semiring,
                                        const Tuple& nodes) {
  // Composing maps of n variables takes n^3 products, and a thread holds n^2 entries.
  constexpr std::size_t kMaxVariables = 8;
  if (component.size() > kMaxVariables) {
    return Decline{fmt::format("{} all depend on each other, and a map of more than {} variables "
                               "costs more than it saves",
                               component.names(), kMaxVariables),
                   component.step().front()->span};
  }
  // Every operation on the state becomes one on each entry of a form.
  constexpr std::size_t kMaxEntries = 20'000;
  if (component.dependents().size() * (component.size() + 1) > kMaxEntries) {
    return Decline{
        fmt::format("the update of {} takes {} operations, too many for a map to pay off",
                    component.names(), component.dependents().size()),
        component.step().front()->span};
  }
  FormReader forms(component, semiring);
  for (const Expr node : nodes) {
    if (!forms.read(node)) return blame(component, node);
  }
  Matrix matrix;
  for (const Expr value : component.step()) matrix.push_back(forms.of(value));
  return matrix;
}

bool FormReader::read(Expr node) {
  if (forms_.contains(node)) return true;
  std::optional<LinearForm> form;
  if (node->op == Op::Variable) {
    form.emplace(component_->size() + 1)[component_->position(node)] = semiring_->one();
  } else if (node->op == Op::Select && !is_dependent(node[0])) {
    form = either(node[0], of(node[1]), of(node[2]), *semiring_);
  } else {
    form = semiring_->read(node, *this);
  }
  if (form) forms_[node] = *form;
  return form.has_value();
}

LinearForm FormReader::of(Expr node) const {
  if (is_dependent(node)) return forms_.at(node);
  LinearForm form(component_->size() + 1);
  form.back() = semiring_->embed(node);
  return form;
}

LinearForm FormReader::sum(LinearForm a, const LinearForm& b) const {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = semiring_->add(a[i], b[i]);
  return a;
}

LinearForm FormReader::scaled(LinearForm form, const Element& factor) const {
  for (Element& entry : form) entry = semiring_->multiply(factor, entry);
  return form;
}

std::optional<LinearForm> FormReader::product(Expr a, Expr b) const {
  if (is_dependent(a)) std::swap(a, b);
  if (is_dependent(a)) return std::nullopt;
  return scaled(of(b), semiring_->embed(a));
}

std::optional<LinearForm> FormReader::arithmetic(Expr node) const {
  const auto negated = [&](Expr operand) {
    return scaled(of(operand), semiring_->embed(constant_like(semiring_->one().front(), -1)));
  };
  switch (node->op) {
    case Op::Neg: return negated(node[0]);
    case Op::Add: return sum(of(node[0]), of(node[1]));
    case Op::Sub: return sum(of(node[0]), negated(node[1]));
    case Op::Mul: return product(node[0], node[1]);
    default: return std::nullopt;
  }
}

Expr signed_sum(Expr a, Expr b) {
  if (b->op == Op::Neg) return a - b[0];
  return a->op == Op::Neg ? b - a[0] : a + b;
}

Expr fused_sum(Expr a, Expr b) {
  for (const auto& [term, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (term->op == Op::Mul) return call(Op::Fma, term[0], term[1], other);
    if (term->op == Op::Neg && term[0]->op == Op::Mul)
      return call(Op::Fma, -term[0][0], term[0][1], other);
  }
  return signed_sum(a, b);
}

Expr signed_product(Expr a, Expr b) {
  if (equals(a, -1)) return -b;
  return equals(b, -1) ? -a : a * b;
}

}  // namespace scanjit::analysis
