// Every function is printed from the IR, so no text of the user's reaches a compiler.
#include "engine/codegen/functions.hpp"

#include <fmt/format.h>

#include "engine/codegen/branches.hpp"
#include "engine/codegen/lanes.hpp"
#include "engine/codegen/reciprocals.hpp"
#include "engine/codegen/tables.hpp"

namespace scanjit::engine {
namespace {

using ir::Expr;
using ir::Role;
using ir::Tuple;

Members column_members(std::string_view prefix, const std::vector<BoundColumn>& columns) {
  Members members;
  for (const BoundColumn& column : columns) {
    members.push_back(
        {column.slot.marks_heads() ? "key" : identifier(prefix, members.size(), column.name),
         column.slot.type});
  }
  return members;
}

}  // namespace

Functions::Functions(Writer& out, const Bound& bound, const Variant& variant)
    : state(members_of("s", bound.plan.op.state)),
      row(column_members("c", bound.inputs)),
      output(column_members("o", bound.outputs)),
      out_(out),
      op_(bound.plan.op),
      on_gpu_(variant.is_cuda()),
      compiled_once_(!on_gpu_ && is_huge(bound)),
      uniforms_(op_) {
  for (const Expr value : bound.derived)
    row.push_back({identifier("c", row.size(), "derived"), value->type});
  if (op_.keep) output.push_back({"kept", ir::Type::Bool});
  for (const ir::Type type : bound.plan.seam.magnitudes)
    magnitudes.push_back({identifier("g", magnitudes.size(), "stage"), type});
}

std::string Functions::uniform_name(std::size_t index) const {
  return identifier("p", index,
                    index < op_.parameters.size() ? op_.parameters[index].name : "hoisted");
}

std::string Functions::name(ir::Variable variable) const {
  const auto index = static_cast<std::size_t>(variable.index);
  switch (variable.role) {
    case Role::State: return "s." + state[index].name;
    case Role::After:
    case Role::Predicted: return "after." + state[index].name;
    case Role::Column: return "row." + row[index].name;
    case Role::Map: return "map." + map[index].name;
    case Role::Then: return "then." + map[index].name;
    case Role::Magnitude: return "largest." + magnitudes[index].name;
    case Role::Count: return "rows";
    case Role::Adjoint: return "adjoint." + adjoint[index].name;
    case Role::Edge: return index == std::size_t(analysis::Adjoint::Edge::Head) ? "head" : "last";
    case Role::Parameter: break;
  }
  return "u." + uniform_name(index);
}

Tuple Functions::lower(const Tuple& values, bool in_place) {
  // A CPU divides one integer about as fast as it can multiply out.
  if (in_place && !on_gpu_) return uniforms_.hoist(values);
  const Tuple multiplied = with_reciprocals(values, /*floats=*/on_gpu_);
  return uniforms_.hoist(on_gpu_ ? with_narrow_tables(multiplied) : multiplied);
}

void Functions::name_tables(ir::Printer& printer) const {
  for (const std::size_t index : uniforms_.tables())
    printer.define(uniforms_.values()[index], "u." + uniform_name(index));
}

void Functions::assign(const std::vector<std::string>& targets, const Tuple& values) {
  const Tuple lowered = lower(values);
  ir::Printer printer(lowered, ir::Dialect::Portable,
                      [&](ir::Variable each) { return name(each); });
  name_tables(printer);
  const std::vector<std::string> codes =
      write_with_branches(out_, printer, lowered, on_gpu_ ? Skipping::Costly : Skipping::Nothing);
  for (std::size_t i = 0; i < targets.size(); ++i)
    out_.line(fmt::format("{} = {};", targets[i], codes[i]));
}

// The functions of a huge operator would be inlined, and so compiled, at each of their uses.
void Functions::define(std::string_view signature, const std::function<void()>& body) {
  out_.block(fmt::format("{}static {}", compiled_once_ ? "[[gnu::noinline]] " : "", signature),
             body);
}

void Functions::record(std::string_view type, std::string_view name, std::string_view parameters,
                       const Members& members, const Tuple& values) {
  std::vector<std::string> targets;
  for (const auto& member : members) targets.push_back("result." + member.name);
  const std::string_view comma = parameters.empty() ? "" : ", ";
  define(fmt::format("{} {}({}{}const Uniforms& u)", type, name, parameters, comma), [&] {
    out_.line(fmt::format("{} result{{}};", type));
    assign(targets, values);
    out_.line("return result;");
  });
}

// On an H100, a Kalman filter of four states compiles a fifth sooner with one copy, and is no
// slower.
void Functions::shared_record(std::string_view type, std::string_view name,
                              std::string_view parameters, const Members& members,
                              const Tuple& values) {
  constexpr int kMostInlined = 800;
  if (on_gpu_ && operations_in(values) > kMostInlined) out_.line("__attribute__((noinline))");
  record(type, name, parameters, members, values);
}

void Functions::scalar(std::string_view type, std::string_view name, std::string_view parameters,
                       Expr value) {
  define(fmt::format("{} {}({}, const Uniforms& u)", type, name, parameters), [&] {
    assign({fmt::format("const {} result", type)}, {value});
    out_.line("return result;");
  });
}

void Functions::procedure(std::string_view name, std::string_view parameters,
                          const std::vector<std::string>& targets, const Tuple& values) {
  define(fmt::format("void {}({}, const Uniforms& u)", name, parameters),
         [&] { assign(targets, values); });
}

void Functions::memberwise(std::string_view signature, const Members& members,
                           std::string_view pattern, std::string_view before,
                           std::string_view after) {
  define(signature, [&] {
    if (!before.empty()) out_.line(before);
    for (const auto& member : members) out_.line(fmt::format(fmt::runtime(pattern), member.name));
    if (!after.empty()) out_.line(after);
  });
}

Tuple Functions::write_uniforms() {
  Tuple values;
  const auto members = [&] {
    for (const std::size_t index : uniforms_.passed()) {
      const Expr value = values.emplace_back(uniforms_.values()[index]);
      out_.line(fmt::format(
          "alignas(8) {} {}{};", ir::spelling(value->type), uniform_name(index),
          value->op == ir::Op::Array ? fmt::format("[{}]", value->operands.size()) : ""));
    }
  };
  out_.line("");
  out_.block("struct alignas(8) Uniforms", members, ";");
  return values;
}

}  // namespace scanjit::engine
