// A summary may stand for more than `kMaxMapRows`, so nothing is exact by construction here, and
// every stage is compared. docs/partitions.md has the tolerances.
#include "engine/partition/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "analysis/facts/component.hpp"
#include "analysis/ir/traverse.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

// The coarsest arithmetic whose rounding, at chunk boundaries, reaches a variable.
enum class Rounding : std::uint8_t { None, Double, Float };

ir::Value value_at(const Array& array, std::size_t row) {
  ir::Value value{computed_as(array.type())};
  const std::size_t size = size_of(array.type());
  std::memcpy(&value.bits, static_cast<const char*>(array.data()) + row * size, size);
  if (value.type == ir::Type::Bool) value.bits = value.bits != 0 ? 1 : 0;
  return value;
}

double number(ir::Value value) {
  return value.type == ir::Type::F32 ? value.get<float>() : value.get<double>();
}

}  // namespace

bool Agreement::holds(const std::vector<Array>& predicted, const std::vector<Array>& actual,
                      const double* terms) const {
  const auto tolerance = [&](std::size_t segment) {
    double scale = 0;
    for (const int variable : variables) {
      const ir::Value value = value_at(actual[variable], segment);
      if (is_float(value.type) && std::isfinite(number(value)))
        scale = std::max(scale, std::abs(number(value)));
    }
    return relative * scale + (terms != nullptr ? of_term * terms[segment] : 0) + floor;
  };
  for (const int variable : variables) {
    for (std::size_t segment = 0; segment < actual[variable].size(); ++segment) {
      const ir::Value left = value_at(predicted[variable], segment);
      const ir::Value right = value_at(actual[variable], segment);
      if (left == right) continue;
      if (!is_float(left.type)) return false;
      const double a = number(left);
      const double b = number(right);
      if (std::isnan(a) && std::isnan(b)) continue;
      if (!std::isfinite(a) || !std::isfinite(b)) return false;
      if (!any_finite && std::abs(a - b) >= tolerance(segment)) return false;
    }
  }
  return true;
}

std::vector<Agreement> make_agreements(const analysis::Plan& plan) {
  std::vector<Agreement> agreements;
  std::vector<Rounding> roundings(plan.op.state.size());
  for (const analysis::Stage& stage : plan.stages) {
    const analysis::Component component(plan.op, stage.variables);
    Rounding inherited = Rounding::None;
    for (const int read : ir::variables_read(component.step(), ir::Role::State))
      inherited = std::max(inherited, roundings[read]);

    const bool rounds = stage.rounds();
    const auto is_single = [](ir::Expr node) { return node->type == ir::Type::F32; };
    const bool single = std::ranges::any_of(component.state(), is_single) ||
                        std::ranges::any_of(component.dependents(), is_single);
    const Rounding rounding = rounds || inherited != Rounding::None
                                  ? std::max(inherited, single ? Rounding::Float : Rounding::Double)
                                  : Rounding::None;
    for (const int variable : stage.variables) roundings[variable] = rounding;

    Agreement& agreement = agreements.emplace_back();
    if (rounding == Rounding::Float)
      agreement = {.relative = 0x1p-12, .of_term = 0x1p-14, .floor = 0x1p-126};
    if (rounding == Rounding::Double)
      agreement = {.relative = 0x1p-38, .of_term = 0x1p-43, .floor = 0x1p-970};
    agreement.variables = stage.variables;
    agreement.any_finite =
        rounds && stage.monoid()->tolerance.any_finite && inherited == Rounding::None;
  }
  return agreements;
}

}  // namespace scanjit::engine
