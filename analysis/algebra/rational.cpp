// Polynomials with whole coefficients over the state and the step's coefficients. A quotient keeps
// its factors apart, so trial division finds what cancels without a multivariate gcd.
#include "analysis/algebra/rational.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/ir/build.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Thrown where the algebra outgrows any step that is worth a map.
struct TooLarge {};
constexpr std::size_t kMaxNodes = 200;
constexpr std::size_t kMaxTerms = 64;
constexpr std::size_t kMaxDegree = 16;
constexpr std::int64_t kMaxCount = 1 << 24;

bool earlier(Expr a, Expr b) { return a->id < b->id; }

// A product, sorted. Ordering by degree first is kept by multiplication, as division needs.
using Monomial = Tuple;
struct ByDegree {
  bool operator()(const Monomial& a, const Monomial& b) const {
    return a.size() != b.size() ? a.size() < b.size()
                                : std::ranges::lexicographical_compare(a, b, earlier);
  }
};
using Polynomial = std::map<Monomial, std::int64_t, ByDegree>;

// Adds `count * monomial * other`.
void add_multiple(Polynomial& sum, std::int64_t count, const Monomial& monomial,
                  const Polynomial& other) {
  for (const auto& [term, times] : other) {
    Monomial product;
    std::ranges::merge(monomial, term, std::back_inserter(product), earlier);
    const std::int64_t total = sum[product] += count * times;
    if (total == 0) sum.erase(product);
    if (std::abs(total) > kMaxCount || sum.size() > kMaxTerms || product.size() > kMaxDegree) {
      throw TooLarge();
    }
  }
}

using Factors = std::vector<Polynomial>;

Polynomial whole(std::int64_t number) { return {{Monomial(), number}}; }

Polynomial expand(const Factors& factors) {
  Polynomial product = whole(1);
  for (const Polynomial& factor : factors) {
    Polynomial next;
    for (const auto& [monomial, count] : factor) add_multiple(next, count, monomial, product);
    product = std::move(next);
  }
  return product;
}

// Divides `dividend` in place, if that leaves no remainder.
bool divide(Polynomial& dividend, const Polynomial& divisor) {
  if (dividend.empty() || divisor.empty()) return false;
  const auto& [lead, lead_count] = *divisor.rbegin();
  Polynomial quotient;
  for (Polynomial rest = dividend; !rest.empty();) {
    const auto [term, count] = *rest.rbegin();
    if (count % lead_count != 0 || !std::ranges::includes(term, lead, earlier)) return false;
    if (quotient.size() == kMaxTerms) throw TooLarge();
    Monomial ratio;
    std::ranges::set_difference(term, lead, std::back_inserter(ratio), earlier);
    quotient[ratio] = count / lead_count;
    add_multiple(rest, -count / lead_count, ratio, divisor);
  }
  dividend = std::move(quotient);
  return true;
}

struct Quotient {
  Factors above{};
  Factors below{};
};

Quotient cancelled(Quotient quotient) {
  for (Polynomial& above : quotient.above) {
    for (Polynomial& below : quotient.below) {
      if (divide(above, below)) {
        below = whole(1);
      } else if (divide(below, above)) {
        above = whole(1);
      }
    }
  }
  std::erase(quotient.above, whole(1));
  std::erase(quotient.below, whole(1));
  if (quotient.above.size() + quotient.below.size() > kMaxDegree) throw TooLarge();
  return quotient;
}

Quotient operator*(Quotient a, const Quotient& b) {
  std::ranges::copy(b.above, std::back_inserter(a.above));
  std::ranges::copy(b.below, std::back_inserter(a.below));
  return cancelled(std::move(a));
}

Quotient operator-(const Quotient& a) { return a * Quotient{{whole(-1)}}; }

// Over the least common denominator that shows without factoring.
Quotient operator+(Quotient a, Quotient b) {
  Factors only_in_a = a.below;
  for (const Polynomial& factor : b.below) {
    if (const auto shared = std::ranges::find(only_in_a, factor); shared != only_in_a.end()) {
      only_in_a.erase(shared);
    } else {
      a.above.push_back(factor);
      a.below.push_back(factor);
    }
  }
  std::ranges::copy(only_in_a, std::back_inserter(b.above));
  Polynomial sum = expand(a.above);
  add_multiple(sum, 1, {}, expand(b.above));
  return cancelled({{std::move(sum)}, std::move(a.below)});
}

// Products are opened, since `h * h * s` and `h * (h * s)` have to cancel. Sums stay shut, so that
// they round as the loop's do.
Quotient coefficient(Expr node, int depth = 3) {  // NOLINT(misc-no-recursion)
  if (node->op == Op::Cast && node[0]->type == Type::F32) node = node[0];
  if (node->is_constant()) {
    const auto number = node->value.as<double>();
    if (std::abs(number) <= 64 && number == std::trunc(number)) {
      return {{number == 0 ? Polynomial() : whole(static_cast<std::int64_t>(number))}};
    }
  }
  if (depth > 0 && node->op == Op::Neg) return -coefficient(node[0], depth - 1);
  if (depth > 0 && node->op == Op::Mul) {
    return coefficient(node[0], depth - 1) * coefficient(node[1], depth - 1);
  }
  return {{Polynomial{{{cast(Type::F64, node)}, 1}}}};
}

std::optional<Quotient> as_quotient(const Component& component) {
  std::unordered_map<Expr, Quotient> known;
  const auto of = [&](Expr node) {
    return component.is_dependent(node) ? known.at(node) : coefficient(node);
  };
  for (const Expr node : component.dependents()) {
    if (!is_float(node->type)) return std::nullopt;
    Quotient& value = known[node];
    switch (node->op) {
      case Op::Variable: value = {{Polynomial{{{node}, 1}}}}; break;
      case Op::Cast: value = of(node[0]); break;
      case Op::Neg: value = -of(node[0]); break;
      case Op::Add: value = of(node[0]) + of(node[1]); break;
      case Op::Sub: value = of(node[0]) + -of(node[1]); break;
      case Op::Mul: value = of(node[0]) * of(node[1]); break;
      case Op::Fma: value = of(node[0]) * of(node[1]) + of(node[2]); break;
      case Op::Div: value = of(node[0]) * Quotient{of(node[1]).below, of(node[1]).above}; break;
      default: return std::nullopt;
    }
  }
  return of(component.step().front());
}

}  // namespace

std::optional<Fraction> as_fraction(const Component& component) try {
  if (component.dependents().size() > kMaxNodes) return std::nullopt;
  const std::optional<Quotient> quotient = as_quotient(component);
  if (!quotient) return std::nullopt;
  Fraction fraction;
  for (const int row : {0, 1}) {
    for (const auto& [monomial, count] : expand(row == 0 ? quotient->above : quotient->below)) {
      Term term{count, monomial};
      const std::size_t degree = std::erase(term.factors, component.state().front());
      if (degree > 1) return std::nullopt;
      fraction[2 * row + 1 - degree].push_back(std::move(term));
    }
  }
  return fraction;
} catch (const TooLarge&) {
  return std::nullopt;
}

}  // namespace scanjit::analysis
