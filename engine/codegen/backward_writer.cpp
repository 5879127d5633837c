// The adjoint's members have the names of the state's.
#include "engine/codegen/backward_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/ir/build.hpp"

namespace scanjit::engine {
namespace {

constexpr std::string_view kOfRow = "const State& s, const Row& row, bool head, bool last";

// The rows of each lag, by the number of its gradient's column.
ir::Expr lags_of(const Bound& bound) {
  const analysis::Operator& op = bound.plan.op;
  const ir::Expr asked = op.graph->variable(ir::Role::Count, 0, ir::Type::I32);
  ir::Expr rows = op.graph->constant(ir::Type::I64, 0);
  for (const auto& [name, slot, position, lag] : bound.outputs) {
    if (slot.source != Slot::Source::Lag) continue;
    rows = select(eq(asked, constant_like(asked, position)),
                  std::ranges::find(op.shifts, slot.index, &analysis::Shift::value)->rows, rows);
  }
  return rows;
}

void write_maps(Writer& out, Functions& functions, const analysis::AdjointMap& map,
                const Members& adjoint) {
  Members& part = functions.adjoint = adjoint;
  for (analysis::Field& member : part) member.type = ir::Type::F64;
  functions.map = members_of("m", Members(map.identity.size(), {"", ir::Type::F64}));
  out.record("Part", part);
  out.record("Map", functions.map);
  functions.record("Map", "identity", "", functions.map, map.identity);
  functions.record("Map", "extend", fmt::format("const Map& map, {}", kOfRow), functions.map,
                   map.extend);
  functions.record("Map", "compose", "const Map& map, const Map& then", functions.map, map.compose);
  functions.record("Part", "decode", "const Map& map, const Part& adjoint", part, map.decode);
  functions.memberwise("Adjoint narrow(const Part& part)", part, "adjoint.{0} = part.{0};",
                       "Adjoint adjoint{};", "return adjoint;");
}

}  // namespace

void write_backward(Writer& out, Functions& functions, const Bound& bound, const Variant& variant) {
  const analysis::Adjoint& adjoint = bound.adjoint.value();
  Members members;
  std::vector<std::string> targets;
  for (const int index : adjoint.variables) {
    members.push_back(functions.state[index]);
    targets.push_back("before." + members.back().name);
  }
  for (const analysis::Field& member : functions.output)
    targets.push_back("gradients." + member.name);
  ir::Tuple values = adjoint.step;
  values.insert(values.end(), bound.emit.begin(), bound.emit.end());

  out.line("");
  const auto body = [&] {
    out.line(
        fmt::format("static constexpr bool kReadsState = {}, kSumsBands = {}, kInScanOrder = {};",
                    !adjoint.recalled.empty(), bound.signature.sums_bands(),
                    variant.access.placement == Placement::Ranges));
    out.record("Adjoint", members);
    functions.adjoint = functions.state;
    functions.procedure(
        "pull", fmt::format("Adjoint& before, Output& gradients, Adjoint adjoint, {}", kOfRow),
        targets, values);
    functions.scalar("int64_t", "lag", "int rows, const Row& row", lags_of(bound));
    if (variant.kernel != Kernel::BackwardLoop)
      write_maps(out, functions, adjoint.map.value(), members);
  };
  out.block("struct Backward", body, ";");
}

}  // namespace scanjit::engine
