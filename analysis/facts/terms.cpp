// Expands a bounded number of operations, since any node can stand as an atom.
#include "analysis/facts/terms.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "analysis/facts/interval.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

bool is_number(Expr node) { return node->is_constant() && std::isfinite(node->value.as<double>()); }

bool is_factor(Expr node) { return is_number(node) && node->value.as<double>() != 0; }

long double number(Expr node) { return Interval::of(node->value).low; }

bool keeps_kind(Expr cast) {
  return is_float(cast->type) ? is_float(cast[0]->type)
                              : is_integer(cast->type) && is_integer(cast[0]->type);
}

}  // namespace

Terms Terms::of(Expr node) {
  constexpr std::size_t kMaxNodes = 64;
  Terms terms;
  std::vector<std::pair<Expr, long double>> parts = {{node, 1}};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto [part, factor] = parts[i];
    const Op op = parts.size() < kMaxNodes ? part->op : Op::Variable;
    if (is_number(part)) {
      terms.constant += factor * number(part);
    } else if (op == Op::Add || op == Op::Sub) {
      parts.emplace_back(part[0], factor);
      parts.emplace_back(part[1], op == Op::Add ? factor : -factor);
    } else if (op == Op::Neg || (op == Op::Cast && keeps_kind(part))) {
      parts.emplace_back(part[0], op == Op::Neg ? -factor : factor);
    } else if (op == Op::Mul && (is_factor(part[0]) || is_factor(part[1]))) {
      const std::size_t known = is_factor(part[0]) ? 0 : 1;
      parts.emplace_back(part[1 - known], factor * number(part[known]));
    } else if ((terms.multiples[part] += factor) == 0) {
      terms.multiples.erase(part);
    }
  }
  return terms;
}

Terms Terms::plus(const Terms& other, long double factor) const {
  Terms sum = *this;
  sum.constant += factor * other.constant;
  for (const auto& [atom, multiple] : other.multiples) {
    if ((sum.multiples[atom] += factor * multiple) == 0) sum.multiples.erase(atom);
  }
  return sum;
}

std::optional<long double> Terms::ratio_to(const Terms& other) const {
  if (multiples.empty() || other.multiples.empty()) return std::nullopt;
  const long double ratio = multiples.begin()->second / other.multiples.begin()->second;
  return plus(other, -ratio).multiples.empty() ? std::optional(ratio) : std::nullopt;
}

}  // namespace scanjit::analysis
