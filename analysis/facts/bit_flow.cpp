// Runs the step as a circuit on symbolic bits. Sums, comparisons and selects are built from gates,
// so `-(crc & 1) & poly` and `crc & 1 ? poly : 0` come to the same without a rule for either.
#include "analysis/facts/bit_flow.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <unordered_map>

#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The exclusive or of `state`'s bits, `unknowns` and `one`; or else just some function of `state`.
struct Bit {
  std::uint64_t state = 0;
  std::vector<int> unknowns{};  // Bits that the row decides, in increasing order.
  bool one = false;
  bool linear = true;

  [[nodiscard]] bool is_constant() const { return state == 0 && unknowns.empty(); }
};
using Bits = std::vector<Bit>;

Bit operator^(const Bit& a, const Bit& b) {
  if (!a.linear || !b.linear) return {.state = a.state | b.state, .linear = false};
  Bit sum{.state = a.state ^ b.state, .one = a.one != b.one};
  std::ranges::set_symmetric_difference(a.unknowns, b.unknowns, std::back_inserter(sum.unknowns));
  return sum;
}

Bit operator~(Bit a) {
  a.one = !a.one;
  return a;
}

Bits complement(Bits bits) {
  for (Bit& bit : bits) bit = ~bit;
  return bits;
}

// Left by a positive `count`, right by a negative one.
Bits shifted(const Bits& bits, int count, const Bit& fill = {}) {
  Bits result;
  for (int from = -count; std::ssize(result) < std::ssize(bits); ++from) {
    result.push_back(from < 0 || from >= std::ssize(bits) ? fill : bits[from]);
  }
  return result;
}

class Circuit {
 public:
  explicit Circuit(const Component& component) : component_(&component) {
    int next = 0;
    for (const Expr variable : component.state()) {
      for (int i = 0; i < bits_of(variable->type); ++i) {
        wires_[variable].push_back({.state = std::uint64_t{1} << next++});
      }
    }
  }

  // Adds a node whose operands are there. False once the circuit is too large.
  bool add(Expr node) {
    constexpr int kMaxGates = 150'000;
    if (!wires_.contains(node)) {
      Bits bits = gates_for(node);
      wires_[node] = bits.empty() ? opaque(node) : std::move(bits);
    }
    return (gates_ += bits_of(node->type)) <= kMaxGates;
  }

  [[nodiscard]] const Bits& operator[](Expr node) const { return wires_.at(node); }

 private:
  Bit function_of(std::uint64_t state) {
    return state == 0 ? Bit{.unknowns = {next_unknown_++}} : Bit{.state = state, .linear = false};
  }

  Bits opaque(Expr node) {
    std::uint64_t state = 0;
    for (const Expr operand : node->operands) {
      for (const Bit& bit : wires_.at(operand)) state |= bit.state;
    }
    Bits bits(bits_of(node->type));
    for (Bit& bit : bits) bit = function_of(state);
    return bits;
  }

  Bit both(const Bit& a, const Bit& b) {
    gates_ += 1 + static_cast<int>(a.unknowns.size() + b.unknowns.size()) / 16;
    if (a.is_constant()) return a.one ? b : Bit{};
    if (b.is_constant()) return b.one ? a : Bit{};
    if (a.linear && b.linear && a.state == b.state && a.unknowns == b.unknowns) {
      return a.one == b.one ? a : Bit{};
    }
    return function_of(a.state | b.state);
  }
  Bit either(const Bit& a, const Bit& b) { return ~both(~a, ~b); }
  Bit any(const Bits& bits) {
    Bit result;
    for (const Bit& bit : bits) result = either(result, bit);
    return result;
  }

  // Leaves the carry out in `carry`.
  Bits ripple(Bits a, const Bits& b, Bit& carry) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Bit out = either(both(a[i], b[i]), both(carry, either(a[i], b[i])));
      a[i] = a[i] ^ b[i] ^ carry;
      carry = out;
    }
    return a;
  }
  Bits sum(Bits a, const Bits& b, Bit carry = {}) { return ripple(std::move(a), b, carry); }

  Bit less(Bits a, Bits b, Type type) {
    if (is_signed_integer(type)) {
      a.back() = ~a.back();
      b.back() = ~b.back();
    }
    Bit carry{.one = true};
    ripple(std::move(a), complement(std::move(b)), carry);
    return ~carry;
  }

  Bits times(const Bits& a, std::uint64_t factor) {
    Bits product(a.size());
    for (; factor != 0; factor &= factor - 1) {
      product = sum(product, shifted(a, std::countr_zero(factor)));
    }
    return product;
  }

  // A table of constants is linear if each bit of the index flips the same bits of every entry.
  static Bits look_up(const Tuple& table, const Bits& index, Type index_type) {
    std::uint64_t fixed = 0;
    std::uint64_t free = 0;
    for (std::size_t i = 0; i < index.size(); ++i) {
      (index[i].is_constant() ? fixed : free) |=
          std::uint64_t{!index[i].is_constant() || index[i].one} << i;
    }
    const bool negative =
        is_signed_integer(index_type) && (fixed | free) >> (index.size() - 1) != 0;
    if (negative || (fixed | free) >= table.size() ||
        !std::ranges::all_of(table, &Node::is_constant, &Expr::operator->)) {
      return {};
    }
    const auto change = [&](std::uint64_t by) {
      return table[fixed | by]->value.bits ^ table[fixed]->value.bits;
    };
    for (std::uint64_t by = free; by != 0; by = (by - 1) & free) {
      if (change(by) != (change(by & -by) ^ change(by & (by - 1)))) return {};
    }
    Bits entry = constant(table[fixed]->value);
    for (std::uint64_t rest = free; rest != 0; rest &= rest - 1) {
      for (std::size_t i = 0; i < entry.size(); ++i) {
        if ((change(rest & -rest) >> i & 1) != 0)
          entry[i] = entry[i] ^ index[std::countr_zero(rest)];
      }
    }
    return entry;
  }

  static Bits constant(Value value) {
    Bits bits;
    for (int i = 0; i < bits_of(value.type); ++i)
      bits.push_back({.one = (value.bits >> i & 1) != 0});
    return bits;
  }

  template <class Gate>
  static Bits bitwise(Bits a, const Bits& b, Gate gate) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = gate(a[i], b[i]);
    return a;
  }

  // Empty for an operation that has no circuit here.
  Bits gates_for(Expr node) {
    if (node->is_constant()) return constant(node->value);
    const auto is_real = [](Expr each) { return is_float(each->type); };
    if (node->operands.empty() || is_real(node) || std::ranges::any_of(node->operands, is_real)) {
      return {};
    }
    const Bits& a = wires_.at(node[0]);
    const Bits& b = wires_.at(node->operands.back());
    const Bit sign = is_signed_integer(node[0]->type) ? a.back() : Bit{};
    switch (node->op) {
      case Op::Bitcast: return a;
      case Op::Cast: {
        if (node->type == Type::Bool) return {any(a)};
        Bits resized = a;
        resized.resize(bits_of(node->type), sign);
        return resized;
      }
      case Op::Not: return complement(a);
      case Op::Xor: return bitwise(a, b, std::bit_xor());
      case Op::And: return bitwise(a, b, [&](auto& x, auto& y) { return both(x, y); });
      case Op::Or: return bitwise(a, b, [&](auto& x, auto& y) { return either(x, y); });
      case Op::Select:
        return bitwise(wires_.at(node[1]), b,
                       [&](auto& x, auto& y) { return y ^ both(a[0], x ^ y); });
      default: break;
    }
    if (Bits moved = shift_for(node, a, sign); !moved.empty()) return moved;
    return component_->is_dependent(node) ? arithmetic_for(node, a, b) : Bits();
  }

  // Shifts by a constant, and the arithmetic that is one.
  static Bits shift_for(Expr node, const Bits& a, const Bit& sign) {
    if (node->operands.size() != 2 || !node[1]->is_constant()) return {};
    const std::uint64_t amount = node[1]->value.bits;
    const int count = static_cast<int>(amount % a.size());
    if (node->op == Op::Shl) return shifted(a, count);
    if (node->op == Op::Shr) return shifted(a, -count, sign);
    if (!std::has_single_bit(amount)) return {};
    const int places = std::countr_zero(amount);
    if (node->op == Op::Mul) return shifted(a, places);
    if (!sign.is_constant() || sign.one) return {};
    if (node->op == Op::Div) return shifted(a, -places);
    const int above = static_cast<int>(a.size()) - places;
    return node->op == Op::Rem ? shifted(shifted(a, above), -above) : Bits();
  }

  Bits arithmetic_for(Expr node, const Bits& a, const Bits& b) {
    switch (node->op) {
      case Op::Neg: return sum(Bits(a.size()), complement(a), {.one = true});
      case Op::Add: return sum(a, b);
      case Op::Sub: return sum(a, complement(b), {.one = true});
      case Op::Mul:
        if (node[0]->is_constant()) return times(b, node[0]->value.bits);
        return node[1]->is_constant() ? times(a, node[1]->value.bits) : Bits();
      case Op::Eq: return {~any(bitwise(a, b, std::bit_xor()))};
      case Op::Lt: return {less(a, b, node[0]->type)};
      case Op::Le: return {~less(b, a, node[0]->type)};
      case Op::Index: return look_up(node[0]->operands, b, node[1]->type);
      case Op::Popcount: {
        Bits count = opaque(node);
        count[0] = {};
        for (const Bit& bit : a) count[0] = count[0] ^ bit;
        std::fill(count.begin() + std::bit_width(a.size()), count.end(), Bit{});
        return count;
      }
      default: return {};
    }
  }

  const Component* component_;
  std::unordered_map<Expr, Bits> wires_;
  int next_unknown_ = 0;
  int gates_ = 0;
};

}  // namespace

std::optional<int> BitFlow::memory() const {
  std::uint64_t left = ~std::uint64_t{0};
  for (int rows = 1; rows <= std::ssize(sources); ++rows) {
    std::uint64_t next = 0;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      next |= std::uint64_t{(sources[i] & left) != 0} << i;
    }
    if (next == 0) return rows;
    left = next;
  }
  return std::nullopt;
}

std::optional<BitFlow> trace_bits(const Component& component) {
  int width = 0;
  for (const Expr variable : component.state()) {
    width += bits_of(variable->type);
    if (is_float(variable->type) || width > 64) return std::nullopt;
  }
  Circuit circuit(component);
  for (const Expr node : post_order(component.step())) {
    if (!circuit.add(node)) return std::nullopt;
  }
  BitFlow flow;
  for (const Expr value : component.step()) {
    for (const Bit& bit : circuit[value]) {
      flow.sources.push_back(bit.state);
      flow.linear = flow.linear && bit.linear;
    }
  }
  return flow;
}

}  // namespace scanjit::analysis
