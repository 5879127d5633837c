// How much computing an expression takes, in terms that any device can put a price on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_set>

#include "analysis/facts/component.hpp"

namespace scanjit::analysis {

/// The nodes below `roots` that are the same on every row. They read no variable but parameters,
/// and those for which `is_fixed` holds.
std::unordered_set<ir::Expr> uniform_nodes(std::span<const ir::Expr> roots,
                                           const std::function<bool(ir::Expr)>& is_fixed = {});
bool is_uniform(ir::Expr node);

/// Operations that cost about the same.
enum class Unit : std::uint8_t {
  Logic,  ///< Integer sums, bits, shifts and comparisons.
  Select,
  Multiply,         ///< Of integers.
  DivideConstant,   ///< An integer by a constant,
  DivideParameter,  ///< by anything else that is uniform,
  DivideInteger,    ///< and by the rest.
  Arithmetic,       ///< Floating-point sums, products, comparisons and the like.
  Convert,          ///< To or from a floating-point type.
  DivideUniform,
  Divide,   ///< Also a square root.
  Call,     ///< Of the maths library, or of a function with a loop.
  Lookup,   ///< In an array.
  Element,  ///< One element of an array that has to be built before it is read.
};
inline constexpr std::size_t kUnits = static_cast<std::size_t>(Unit::Element) + 1;

/// None for an operation that takes no instruction.
std::optional<Unit> unit_of(ir::Expr node);

/// A number for values of up to 32 bits, and one for those of 64.
struct ByWidth {
  double narrow = 0;
  double wide = 0;
};
/// By `Unit`.
using Prices = std::array<ByWidth, kUnits>;

/// The operations that some expressions take on each row. Uniform ones are left out.
class Work {
 public:
  Work() = default;
  explicit Work(std::span<const ir::Expr> roots);

  [[nodiscard]] const ByWidth& count(Unit unit) const {
    return counts_[static_cast<std::size_t>(unit)];
  }
  [[nodiscard]] Work without(Unit unit) const {
    Work rest = *this;
    rest.counts_[static_cast<std::size_t>(unit)] = {};
    return rest;
  }
  [[nodiscard]] double at(const Prices& prices) const;

 private:
  std::array<ByWidth, kUnits> counts_{};
};

/// The longest chain of operations from a component's old state to its new one. However many others
/// a processor can overlap, a loop takes at least this long over a row.
double longest_chain(const Component& component, const Prices& latencies);

}  // namespace scanjit::analysis
