// A window's plan has one monoid, whose `decode` gives the whole state.
#include "engine/codegen/window_writer.hpp"

#include <fmt/format.h>

#include "analysis/ir/traverse.hpp"
#include "engine/codegen/lanes.hpp"

namespace scanjit::engine {

void write_window(Writer& out, Functions& functions, const analysis::Plan& plan, bool has_lanes) {
  const analysis::Windowing& window = plan.window.value();
  const auto of_row = [&](std::string_view name, ir::Expr value) {
    functions.scalar(ir::spelling(value->type), name, "const Row& row", value);
  };
  if (!has_lanes && plan.levels > 0) {
    write_fields(out, "State", functions.state);
    write_fields(out, "Row", functions.row);
    write_fields(out, "Output", functions.output);
  }
  out.line("");
  const auto body = [&] {
    out.line(fmt::format("static constexpr bool kHasMaps = {}, kMeasured = {};", plan.levels > 0,
                         static_cast<bool>(window.position)));
    of_row("width", window.width);
    if (window.position) of_row("position", window.position);
    if (plan.levels == 0) return;
    const analysis::Monoid& monoid = *plan.stages.front().monoid();
    functions.map = members_of("m", monoid.fields);
    out.record("Map", functions.map);
    write_fields(out, "Map", functions.map);
    functions.record("Map", "encode", "const Row& row", functions.map, monoid.encode);
    ir::Tuple encoded;
    for (const auto& member : functions.row)
      encoded.push_back(plan.op.graph->constant(member.type, 0));
    for (const int column : variables_read(monoid.encode, ir::Role::Column))
      encoded[column] = plan.op.graph->variable(ir::Role::Column, column, encoded[column]->type);
    functions.record("Row", "encoded", "const Row& row", functions.row, encoded);
    functions.record("Map", "compose", "const Map& map, const Map& then", functions.map,
                     monoid.compose);
    functions.record("State", "decode", "const Map& map, const State& s", functions.state,
                     monoid.decode);
    functions.scalar("bool", "doubts", "const State& s",
                     window.doubt ? window.doubt : plan.op.graph->constant(ir::Value::of(false)));
  };
  out.block("struct Window", body, ";");
}

}  // namespace scanjit::engine
