// The transforms that each kernel's plan goes through.
#include "engine/backend/backend.hpp"

#include "analysis/facts/work.hpp"
#include "analysis/transforms/adjoint.hpp"
#include "analysis/transforms/derive.hpp"
#include "analysis/transforms/registers.hpp"
#include "analysis/transforms/speculate.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine {
namespace {

// A CPU divides in vectors. A GPU's functions of a `float` cost less than the shared memory to keep
// them, unless guesses repeat them many times.
bool is_costly(ir::Expr node, bool on_gpu, bool guesses) {
  using analysis::Unit;
  const std::optional<Unit> unit = analysis::unit_of(node);
  const bool wide = node->type == ir::Type::F64;
  if (unit == Unit::Call) return !on_gpu || wide || guesses;
  return unit == Unit::DivideInteger || (unit == Unit::Divide && on_gpu && wide);
}

}  // namespace

std::shared_ptr<void> Backend::borrow(Job& /*job*/, std::size_t bytes) const {
  const std::shared_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(bytes);
  runtime::host::prefer_huge_pages(memory.get(), bytes);
  return {memory, memory.get()};
}

Candidate sole_candidate(const Variant& variant, bool has_maps) {
  return {.name = variant.is_backward() ? (has_maps ? "backward" : "backward-loop")
                                        : (has_maps ? "window" : "window-loop"),
          .strategy = has_maps ? Strategy::Scan : Strategy::Serial,
          .cost = [](const Workload& workload) { return Cost{.work = double(workload.rows)}; },
          .variant = variant};
}

Bound bind_for(const analysis::Plan& plan, const Variant& variant) {
  const Signature& signature = variant.access.signature;
  if (signature.backward) {
    Bound bound = analysis::bind(plan, signature);
    analysis::differentiate(bound);
    analysis::select_elements(bound);
    return bound;
  }
  if (variant.is_scalar_loop() && plan.with_rings)
    return analysis::bind(*plan.with_rings, signature);
  Bound bound = analysis::bind(
      variant.kernel == Kernel::Speculate ? analysis::speculate(plan) : plan, signature);
  // A CPU's lanes gather from a table so slowly that its loops are better off with the step.
  if (variant.is_cuda() || !variant.is_loop()) analysis::take_shortcuts(bound);
  if (!variant.is_scalar_loop()) analysis::select_elements(bound);
  if (!variant.is_loop())
    analysis::derive_columns(bound, [&](ir::Expr node) {
      return is_costly(node, variant.is_cuda(), bound.plan.guesses());
    });
  return bound;
}

}  // namespace scanjit::engine
