// Three rules: terms that cancel in an integer sum, choices that an enclosing select has already
// made, and tests whose outcome makes no difference.
#include "analysis/plan/untangle.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/facts/dependencies.hpp"
#include "analysis/facts/range.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

struct ByAge {
  bool operator()(Expr a, Expr b) const { return a->id < b->id; }
};
// How many times each term occurs, wrapping. A constant is so many ones.
using Sum = std::map<Expr, std::uint64_t, ByAge>;

// Gives equal integer sums one spelling.
class Sums {
 public:
  Expr normal(Expr root) {
    const auto known = [&](Expr node) { return normal_.contains(node); };
    for (const Expr node : post_order(Tuple{root}, known)) {
      Tuple operands = node->operands;
      for (Expr& operand : operands) operand = normal_.at(operand);
      normal_[node] = collect(rebuild(node, std::move(operands)));
    }
    return normal_.at(root);
  }

 private:
  void add(Sum& sum, Expr term, std::uint64_t times) const {
    if (term->is_constant()) {
      sum[constant_like(term, 1)] += times * term->value.bits;
    } else if (const auto known = sums_.find(term); known != sums_.end()) {
      for (const auto& [inner, count] : known->second) sum[inner] += times * count;
    } else {
      sum[term] += times;
    }
  }

  Expr collect(Expr node) {
    constexpr std::size_t kMaxTerms = 12;
    constexpr std::uint64_t kMinusOne = ~std::uint64_t{0};
    if (!is_integer(node->type)) return node;
    Sum sum;
    if (node->op == Op::Neg) {
      add(sum, node[0], kMinusOne);
    } else if (is_sum(node)) {
      add(sum, node[0], 1);
      add(sum, node[1], node->op == Op::Add ? 1 : kMinusOne);
    } else if (node->op == Op::Mul && (node[0]->is_constant() || node[1]->is_constant())) {
      const std::size_t factor = node[0]->is_constant() ? 0 : 1;
      add(sum, node[1 - factor], node[factor]->value.bits);
    }
    if (sum.empty() || sum.size() > kMaxTerms) return node;

    node->graph->set_span(node->span);
    Expr total = constant_like(node, 0);
    for (const auto& [term, count] : sum) {
      const Expr times = constant_like(node, count);
      total = equals(times, -1) ? total - term : total + term * times;
    }
    node->graph->set_span({});
    sums_.emplace(total, std::move(sum));
    return total;
  }

  std::unordered_map<Expr, Expr> normal_;
  std::unordered_map<Expr, Sum> sums_;
};

Expr with_fewer_reads(Expr value, Expr candidate) {
  return candidate->reads.count() < value->reads.count() ? candidate : value;
}

class Untangler {
 public:
  Tuple operator()(const Tuple& step) {
    std::unordered_map<Expr, Expr> simpler;
    const auto lookup = [&](Tuple nodes) {
      for (Expr& node : nodes) {
        if (node->reads.any()) node = simpler.at(node);
      }
      return nodes;
    };
    for (const Expr node : post_order(step, ~StateSet())) {
      simpler[node] = simplify(rebuild(node, lookup(node->operands)));
    }
    Tuple values = lookup(step);
    for (Expr& value : values) value = with_fewer_reads(value, without_tests(value));
    return values;
  }

 private:
  // `root` with `rule` applied to each node that reads the state, from the leaves up. The rules
  // keep the meaning, so it can be left as it is once the budget is spent.
  template <class Rule>
  Expr rewritten(Expr root, Rule rule) {
    if (budget_ <= 0) return root;
    std::unordered_map<Expr, Expr> changed;
    const auto lookup = [&](Expr node) {
      return node->reads.any() ? changed.at(node) : rule(node);
    };
    for (const Expr node : post_order(Tuple{root}, ~StateSet())) {
      Tuple operands = node->operands;
      std::ranges::transform(operands, operands.begin(), lookup);
      const Expr direct = rule(node);
      changed[node] = direct != node ? direct : rule(rebuild(node, std::move(operands)));
      --budget_;
    }
    return lookup(root);
  }

  Expr replaced(Expr root, Expr from, Expr to) {
    return rewritten(root, [&](Expr node) { return node == from ? to : node; });
  }

  // `arm` on the rows where `condition` is `holds`. In `a[i] += x`, each element's arm knows `i`.
  Expr given(Expr condition, bool holds, Expr arm) {
    return rewritten(arm, [&](Expr node) {
      if (node == condition) return constant_like(node, holds);
      if (node->op != Op::Index || node[0]->reads.none()) return node;
      const Interval index = ranges_.where(condition, holds, node[1]);
      const long double last = node[0]->operands.size() - 1;
      const long double low = std::clamp(index.low, 0.0L, last);
      return low == std::clamp(index.high, 0.0L, last) ? node[0][static_cast<std::size_t>(low)]
                                                       : node;
    });
  }

  Expr simplify(Expr node) {
    if (is_sum(node) && is_integer(node->type) && (node[0]->reads & node[1]->reads).any()) {
      return --budget_ > 0 ? with_fewer_reads(node, sums_.normal(node)) : node;
    }
    if (node->op != Op::Select) return node;
    Tuple operands = node->operands;
    for (const bool holds : {true, false}) {
      Expr& arm = operands[holds ? 1 : 2];
      if (arm->reads.count() > 1) arm = with_fewer_reads(arm, given(node[0], holds, arm));
    }
    return with_inner_test_first(rebuild(node, std::move(operands)));
  }

  // In `if (x > a[i]) a[i] = x`, the test only matters to the element that `i` picks.
  Expr with_inner_test_first(Expr node) {
    if (node->op != Op::Select || node[0]->reads.count() <= 1) return node;
    for (const std::size_t side : {1, 2}) {
      const Expr inner = node[side];
      const Expr kept = node[3 - side];
      if (inner->op != Op::Select || (inner[1] != kept && inner[2] != kept)) continue;
      const bool holds = inner[2] == kept;
      return with_fewer_reads(
          node, select(holds ? inner[0] : ~inner[0], given(inner[0], holds, node), kept));
    }
    return node;
  }

  // Takes every test to fail that gives the same value when it holds.
  Expr without_tests(Expr value) {
    if (budget_ <= 0) return value;
    for (const Expr test : post_order(Tuple{value}, ~StateSet())) {
      const bool is_test =
          test->op == Op::Variable || test->op == Op::Cast || is_comparison(test->op);
      if (!is_test || test->type != Type::Bool) continue;
      const Expr failing = replaced(value, test, constant_like(test, false));
      Expr a = failing;
      Expr b = replaced(value, test, constant_like(test, true));
      if (test->op == Op::Eq && !is_float(test[0]->type)) {
        // As in `if (key != last) last = key`.
        const std::size_t old = test[0]->reads.any() ? 0 : 1;
        a = replaced(a, test[old], test[1 - old]);
        b = replaced(b, test[old], test[1 - old]);
      }
      if (budget_ <= 0) break;
      if (sums_.normal(a) == sums_.normal(b)) value = failing;
    }
    return value;
  }

  Sums sums_;
  Ranges ranges_;
  int budget_ = 25'000;  // Nodes to visit, which bounds the work at some tens of milliseconds.
};

}  // namespace

void untangle(Operator& op) {
  const Tuple original = op.step;
  const Dependencies before = find_dependencies(op);
  op.step = Untangler()(original);
  // Rewritten values share less, which is a loss where their variables stay together anyway.
  const Dependencies after = find_dependencies(op);
  for (const std::vector<int>& component : after.components) {
    if (component.size() == 1 || std::ranges::count(before.components, component) == 0) continue;
    for (const int variable : component) op.step[variable] = original[variable];
  }
}

}  // namespace scanjit::analysis
