// `%` is a ring operation only on values that are not negative and did not wrap, and a conditional
// subtraction only on those below twice the modulus. That is up to the data, so these monoids are
// Checked. A failed seam is slow, so a step that fails on ordinary rows is declined.
#include "analysis/families/modular.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>
#include <unordered_map>

#include "analysis/algebra/linear_monoid.hpp"
#include "analysis/facts/probe.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/work.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The operator's parameters at their defaults, or at some moderate value if they have none.
Probe typical_parameters(const Operator& op) {
  Probe probe(op);
  for (int i = 0; const Parameter& parameter : op.parameters) {
    const Expr variable = op.graph->variable(Role::Parameter, i++, parameter.type);
    if (!parameter.default_value) probe.set(variable, 101 + 2 * i);
  }
  return probe;
}

std::int64_t value_of(Expr uniform, const Probe& probe) {
  return probe(Interpreter(Tuple{uniform})).front().as<std::int64_t>();
}

// Residues from 0 to m - 1, in a type in which the sum of two cannot wrap. The state itself stays
// among the m integers from `lowest`.
class Residues final : public Semiring {
 public:
  Residues(Expr modulus, std::int64_t lowest, const Probe& probe)
      : probe_(&probe),
        lowest_(lowest),
        typical_(value_of(modulus, probe)),
        most_(most_of(modulus)),
        modulus_(cast(most_ >> 31 == 0 ? Type::U32 : Type::U64, modulus)) {}

  [[nodiscard]] std::int64_t lowest() const { return lowest_; }
  [[nodiscard]] std::int64_t typical() const { return typical_; }

  [[nodiscard]] std::string name() const override {
    return modulus_->is_constant() ? fmt::format("over the integers modulo {}", typical_)
                                   : "over the integers modulo a parameter";
  }
  [[nodiscard]] Monoid::Fidelity fidelity() const override { return Monoid::Fidelity::Checked; }

  [[nodiscard]] std::optional<LinearForm> read(Expr node, const FormReader& forms) const override {
    if (node->type == Type::Bool) {
      // Only a select looks at these, and it takes no form from its condition.
      return tests_an_end(node, forms) ? std::optional(forms.of(one()[0])) : std::nullopt;
    }
    if (is_float(node->type) || is_float(node[0]->type)) return std::nullopt;
    const auto negated = [&](Expr operand) {
      return forms.scaled(forms.of(operand), {modulus_ - one()[0]});
    };
    switch (node->op) {
      case Op::Cast:
        return node[0]->type == Type::Bool ? std::nullopt : std::optional(forms.of(node[0]));
      case Op::Neg: return negated(node[0]);
      case Op::Sub: return forms.sum(forms.of(node[0]), negated(node[1]));
      case Op::Shl:
        if (forms.is_dependent(node[1])) return std::nullopt;
        return forms.scaled(forms.of(node[0]), embed(constant_like(node, 1) << node[1]));
      case Op::Rem:
        return is_multiple(node[1], 0) ? std::optional(forms.of(node[0])) : std::nullopt;
      case Op::And: {
        const std::size_t kept = forms.is_dependent(node[0]) ? 0 : 1;
        const bool reduces = std::has_single_bit(static_cast<std::uint64_t>(typical_)) &&
                             is_multiple(node[1 - kept], 1);
        return reduces ? std::optional(forms.of(node[kept])) : std::nullopt;
      }
      case Op::Select: {
        // At an end of the range both arms stand for one residue. A row's own value is not that.
        const std::size_t kept = forms.is_dependent(node[2]) ? 2 : 1;
        const Expr other = node[3 - kept];
        const bool wraps = forms.is_dependent(other) || is_uniform(other);
        return wraps ? std::optional(forms.of(node[kept])) : std::nullopt;
      }
      default: return forms.arithmetic(node);
    }
  }

  [[nodiscard]] Element embed(Expr value) const override {
    const Type word = modulus_->type;
    if (cast(word, value) == modulus_ && size_of(value->type) <= size_of(word)) return zero();
    const bool is_signed = is_signed_integer(value->type);
    const Type wide = integer_type(std::max(size_of(value->type), size_of(word)), is_signed);
    const Expr modulus = cast(wide, modulus_);
    const Expr rest = cast(wide, value) % modulus;
    // Left as it is, so that a sum is seen to need no multiplier. Only a modulus of 1 minds.
    if (equals(value, 1)) return one();
    return {cast(
        word, is_signed ? select(lt(rest, constant_like(rest, 0)), rest + modulus, rest) : rest)};
  }
  [[nodiscard]] Expr project(const Element& element, Type type) const override {
    const Expr residue = element[0];
    if (lowest_ == 0) return cast(type, residue);
    const Expr lowest = constant_like(residue, lowest_);
    if (lowest_ > 0) return cast(type, select(lt(residue, lowest), residue + modulus_, residue));
    const Expr value = cast(type, residue);
    return select(lt(residue, modulus_ + lowest), value, value - cast(type, modulus_));
  }
  [[nodiscard]] Element zero() const override { return {constant_like(modulus_, 0)}; }
  [[nodiscard]] Element one() const override { return {constant_like(modulus_, 1)}; }

 private:
  // A bound on the modulus in any run.
  static std::uint64_t most_of(Expr modulus) {
    if (modulus->is_constant()) return modulus->value.bits;
    const Type type = modulus->op == Op::Cast ? modulus[0]->type : modulus->type;
    return ~std::uint64_t{0} >> (64 - bits_of(type) + (is_signed_integer(type) ? 1 : 0));
  }

  [[nodiscard]] bool is_multiple(Expr number, std::uint64_t plus) const {
    return is_uniform(number) && (value_of(number, *probe_) + plus) % typical_ == 0;
  }

  // Whether a dependent condition only asks if a value has left the range of residues.
  [[nodiscard]] bool tests_an_end(Expr condition, const FormReader& forms) const {
    if (!is_comparison(condition->op)) return condition->op != Op::Index;
    const Expr bound = condition[forms.is_dependent(condition[0]) ? 1 : 0];
    if (!is_uniform(bound)) return false;
    const auto value = static_cast<std::uint64_t>(value_of(bound, *probe_)) - lowest_;
    return value + 1 <= 2 || typical_ - value <= 2;
  }

  [[nodiscard]] Element plus(const Element& a, const Element& b) const override {
    if (a == zero() || b == zero()) return a == zero() ? b : a;
    const Expr sum = a[0] + b[0];
    return {select(lt(sum, modulus_), sum, sum - modulus_)};
  }
  [[nodiscard]] Element times(const Element& a, const Element& b) const override {
    const bool power_of_two = modulus_->is_constant() && std::has_single_bit(most_);
    if (most_ <= 1 << 16 || power_of_two) return {a[0] * b[0] % modulus_};
    const Expr x = cast(Type::U64, a[0]);
    const Expr y = cast(Type::U64, b[0]);
    const Expr modulus = cast(Type::U64, modulus_);
    return {
        cast(modulus_->type, most_ >> 32 == 0 ? x * y % modulus : call(Op::MulMod, x, y, modulus))};
  }

  const Probe* probe_;
  std::int64_t lowest_;
  std::int64_t typical_;  // The modulus at the probe's parameters.
  std::uint64_t most_;
  Expr modulus_;
};

// `(v & 0xffff) + (v >> 16)` is congruent to `v` modulo 0xffff, and so on for other widths.
Component with_folds_as_remainders(const Component& component) {
  return component.with_step(rewrite(component, [](Expr node, Tuple operands) {
    const Expr sum = rebuild(node, std::move(operands));
    if (sum->op != Op::Add) return sum;
    const Expr high = sum[sum[0]->op == Op::Shr ? 0 : 1];
    const Expr low = sum[sum[0]->op == Op::Shr ? 1 : 0];
    if (high->op != Op::Shr || low->op != Op::And) return sum;
    const Expr one = constant_like(sum, 1);
    const Expr mask = (one << high[1]) - one;
    return std::ranges::is_permutation(low->operands, Tuple{high[0], mask}) ? high[0] % mask : sum;
  }));
}

// The divisors that the step names. Failing those: its masks, bounds and corrections, and one more.
Tuple candidate_moduli(const Component& component) {
  constexpr std::size_t kMaxCandidates = 8;
  Tuple candidates;
  const auto add = [&](Expr modulus) {
    if (candidates.size() < kMaxCandidates && std::ranges::count(candidates, modulus) == 0) {
      candidates.push_back(modulus);
    }
  };
  for (const Expr node : component.dependents()) {
    if (node->op == Op::Rem && is_uniform(node[1])) add(node[1]);
  }
  if (!candidates.empty()) return candidates;
  for (const Expr node : component.dependents()) {
    const bool masks = node->op == Op::And;
    const bool corrects = node->op == Op::Select && component.is_dependent(node[0]);
    if (!masks && !corrects && !is_comparison(node->op)) continue;
    for (Expr operand : node->operands) {
      if (corrects && is_sum(operand)) operand = operand[1];
      if (!is_integer(operand->type) || !is_uniform(operand)) continue;
      if (!masks) add(operand);
      if (operand->is_constant()) operand = cast(Type::I64, operand);
      add(operand + constant_like(operand, 1));
    }
  }
  return candidates;
}

// Holds one row's map to the step, on small values and down every branch that the row decides.
class Trial {
 public:
  Trial(const Component& component, const Residues& residues, Probe probe)
      : component_(&component),
        probe_(std::move(probe)),
        modulus_(residues.typical()),
        lowest_(residues.lowest()) {
    for (const Expr node : component.dependents()) {
      if (node->op == Op::Select && !component.is_dependent(node[0])) branches_.push_back(node[0]);
      keeps_sign_ |= node->op == Op::Rem && is_signed_integer(node->type) && lowest_ == 0;
    }
  }

  bool passes(const Monoid& monoid) {
    constexpr int kPaths = 12;
    constexpr int kRowsPerPath = 12;
    Tuple both = substitute(monoid.decode, Role::Map, monoid.encode);
    std::ranges::copy(component_->step(), std::back_inserter(both));
    Tuple inputs = post_order(both);
    std::erase_if(inputs,
                  [](Expr node) { return !node->is(Role::State) && !node->is(Role::Column); });
    for (int path = 0; path < kPaths; ++path) {
      std::unordered_map<Expr, Expr> taken;
      for (const Expr condition : branches_) taken[condition] = constant_like(condition, below(2));
      const Interpreter function(
          substitute(both, [&](Expr node) { return taken.contains(node) ? taken[node] : Expr(); }));
      for (int row = 0; row < kRowsPerPath; ++row) {
        for (const Expr variable : inputs) probe_.set(variable, ordinary(variable->type));
        if (!passes_row(function)) return false;
      }
    }
    return true;
  }

 private:
  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(random_() % end); }

  // Letters, where there is room, since hashes of text subtract 'a' from them.
  std::int64_t ordinary(Type type) {
    return type == Type::Bool ? below(2) : modulus_ > 'z' ? 'a' + below(26) : below(modulus_);
  }

  // From near an end of the range or anywhere in it, and then from where a sum lands on an end.
  bool passes_row(const Interpreter& function) {
    const std::size_t size = component_->size();
    std::vector<std::int64_t> places(size);
    for (std::int64_t& place : places) {
      place = below(2) == 0 ? below(modulus_) : below(2) == 0 ? below(2) : modulus_ - 1 - below(2);
    }
    for (int attempt = 0; attempt < 2; ++attempt) {
      for (std::size_t i = 0; i < size; ++i)
        probe_.set(component_->state()[i], lowest_ + places[i]);
      // Whether a dividend ever falls below zero is for the real rows to say.
      const bool may_be_negative = keeps_sign_ && std::ranges::min(places) <= 1;
      const Values values = probe_(function);
      for (std::size_t i = 0; i < size; ++i) {
        const auto mapped = values[i].as<std::int64_t>();
        const auto stepped = values[size + i].as<std::int64_t>();
        if (mapped < lowest_) return false;
        if (stepped != mapped && !(may_be_negative && stepped == mapped - modulus_)) return false;
        places[i] = (places[i] - (mapped - lowest_) - below(2)) % modulus_;
        if (places[i] < 0) places[i] += modulus_;
      }
    }
    return true;
  }

  const Component* component_;
  Probe probe_;
  std::int64_t modulus_;
  std::int64_t lowest_;
  Tuple branches_;
  bool keeps_sign_ = false;
  std::mt19937_64 random_;  // Its default seed, so that plans are repeatable.
};

Decline blame_remainder(const Component& component, std::int64_t modulus) {
  const Tuple& nodes = component.dependents();
  const auto remainder = std::ranges::find(nodes, Op::Rem, [](Expr node) { return node->op; });
  if (remainder == nodes.end()) return {};
  return {fmt::format("the update of {} is not arithmetic modulo {}: a value can be negative, or "
                      "overflows before the `%`",
                      component.names(), modulus),
          (*remainder)->span, true};
}

}  // namespace

Match match_modular(const Component& component) {
  constexpr std::size_t kMaxNodes = 400;
  if (!std::ranges::all_of(component.state(), [](Expr each) { return is_integer(each->type); }) ||
      post_order(component.step()).size() > kMaxNodes) {
    return Decline{};
  }
  const Probe probe = typical_parameters(component.op());
  const Component linear = with_folds_as_remainders(component);
  Decline decline;
  for (const Expr modulus : candidate_moduli(linear)) {
    const std::int64_t typical = value_of(modulus, probe);
    if (typical < 2) continue;
    // Counts from 0 or from 1, and angles.
    std::vector<std::int64_t> starts = {0, 1};
    if (modulus->is_constant()) starts.insert(starts.end(), {-typical / 2, 1 - typical / 2});
    for (const std::int64_t lowest : starts) {
      const Residues residues(modulus, lowest, probe);
      Match match = match_linear(linear, residues);
      if (const auto* monoid = std::get_if<Monoid>(&match)) {
        if (Trial(component, residues, probe).passes(*monoid)) return match;
        decline = blame_remainder(component, typical);
      }
    }
  }
  return decline;
}

}  // namespace scanjit::analysis
