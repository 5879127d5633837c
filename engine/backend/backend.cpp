// The transforms that each kernel's plan goes through.
#include "engine/backend/backend.hpp"

#include "analysis/facts/work.hpp"
#include "analysis/transforms/derive.hpp"
#include "analysis/transforms/speculate.hpp"

namespace scanjit::engine {
namespace {

// A CPU divides in vectors, which is quicker than a pass of its own.
bool is_costly(ir::Expr node, bool on_gpu) {
  using analysis::Unit;
  const std::optional<Unit> unit = analysis::unit_of(node);
  return unit == Unit::Call || unit == Unit::DivideInteger ||
         (on_gpu && unit == Unit::Divide && node->type == ir::Type::F64);
}

}  // namespace

Bound bind_for(const analysis::Plan& plan, const Variant& variant) {
  const Signature& signature = variant.access.signature;
  if (variant.is_scalar_loop() && plan.with_rings)
    return analysis::bind(*plan.with_rings, signature);
  Bound bound = analysis::bind(
      variant.kernel == Kernel::Speculate ? analysis::speculate(plan) : plan, signature);
  if (!variant.is_loop())
    analysis::derive_columns(bound,
                             [&](ir::Expr node) { return is_costly(node, variant.is_cuda()); });
  return bound;
}

}  // namespace scanjit::engine
