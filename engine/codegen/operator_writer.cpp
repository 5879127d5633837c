// Every function here is printed from the IR, so no text of the user's reaches a compiler.
#include "engine/codegen/operator_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/ir/traverse.hpp"
#include "engine/codegen/uniforms.hpp"

namespace scanjit::engine {
namespace {

using analysis::Monoid;
using ir::Expr;
using ir::Role;
using ir::Tuple;

// The monoids of a level's stages, side by side as one.
Monoid product_of(const Level& level) {
  Monoid product;
  for (const analysis::Stage* stage : level.stages) {
    const auto& monoid = std::get<Monoid>(stage->method);
    const int shift = static_cast<int>(product.fields.size());
    for (const auto function :
         {&Monoid::encode, &Monoid::extend, &Monoid::compose, &Monoid::decode}) {
      std::ranges::copy(ir::substitute(monoid.*function,
                                       [&](Expr node) {
                                         if (!node->is(Role::Map) && !node->is(Role::Then))
                                           return Expr();
                                         return node->graph->variable(node->variable.role,
                                                                      node->variable.index + shift,
                                                                      node->type);
                                       }),
                        std::back_inserter(product.*function));
    }
    std::ranges::copy(monoid.fields, std::back_inserter(product.fields));
  }
  return product;
}

class OperatorWriter {
 public:
  OperatorWriter(Writer& out, const analysis::Plan& plan)
      : out_(out),
        plan_(plan),
        op_(plan.op),
        uniforms_(op_),
        state_(members_of("s", op_.state)),
        row_(members_of("c", op_.columns)),
        output_(members_of("o", op_.outputs)) {}

  Tuple write(const Variant& variant, int chunk_rows) {
    out_.record("State", state_);
    out_.record("Row", row_);
    out_.record("Output", output_);
    write_columns();
    write_loop();
    if (variant.kernel == Variant::Kernel::Scan) {
      write_levels(variant, chunk_rows);
      write_seam_check();
    }
    write_uniforms();
    return uniforms_.values();
  }

 private:
  [[nodiscard]] std::string uniform_name(std::size_t index) const {
    return index < op_.parameters.size() ? identifier("p", index, op_.parameters[index].name)
                                         : identifier("p", index, "hoisted");
  }

  [[nodiscard]] std::string name(ir::Variable variable) const {
    const auto index = static_cast<std::size_t>(variable.index);
    switch (variable.role) {
      case Role::State: return "s." + state_[index].name;
      case Role::Predicted: return "predicted." + state_[index].name;
      case Role::Column: return "row." + row_[index].name;
      case Role::Map: return "map." + map_[index].name;
      case Role::Then: return "then." + map_[index].name;
      case Role::Magnitude: return "largest." + magnitudes_[index].name;
      case Role::Parameter: break;
    }
    return "u." + uniform_name(index);
  }

  void assign(const std::vector<std::string>& targets, const Tuple& values) {
    out_.assign(targets, uniforms_.hoist(values),
                [&](ir::Variable variable) { return name(variable); });
  }

  void function(std::string_view type, std::string_view name, std::string_view parameters,
                const Members& members, const Tuple& values) {
    std::vector<std::string> targets;
    for (const auto& member : members) targets.push_back("result." + member.name);
    out_.block(fmt::format("static {} {}({}, const Uniforms& u)", type, name, parameters), [&] {
      out_.line(fmt::format("{} result{{}};", type));
      assign(targets, values);
      out_.line("return result;");
    });
  }

  // A function whose body is `pattern` once for each member, between `before` and `after`.
  void memberwise(std::string_view signature, const Members& members, std::string_view pattern,
                  std::string_view before = "", std::string_view after = "") {
    out_.block(fmt::format("static {}", signature), [&] {
      if (!before.empty()) out_.line(before);
      for (const auto& member : members) out_.line(fmt::format(fmt::runtime(pattern), member.name));
      if (!after.empty()) out_.line(after);
    });
  }

  void write_columns() {
    const Staging staging = stage_columns(op_);
    int index = 0;
    const auto list = [&](std::string_view record, const Members& members,
                          const std::vector<int>& offsets) {
      std::vector<std::string> columns;
      for (const auto& [name, type] : members) {
        // Any byte that is not zero is true, which a C++ `bool` in memory does not allow.
        const ir::Type stored = type == ir::Type::Bool ? ir::Type::U8 : type;
        columns.push_back(fmt::format("Column<&{}::{}, {}, {}, {}>", record, name,
                                      ir::spelling(stored), index++, offsets[columns.size()]));
      }
      return fmt::format("List<{}>", fmt::join(columns, ", "));
    };
    out_.line(fmt::format("using Inputs = {};", list("Row", row_, staging.input_offsets)));
    out_.line(fmt::format("using Outputs = {};", list("Output", output_, staging.output_offsets)));
  }

  void write_loop() {
    out_.line("struct Uniforms;");
    out_.line("");
    function("State", "start", "const Row& row", state_, analysis::state_at_head(op_));
    function("State", "step", "const State& s, const Row& row", state_, op_.step);
    function("Output", "emit", "const State& s, const Row& row", output_, op_.emit);
    memberwise("State choose(bool first, const State& a, State b)", state_,
               "b.{0} = first ? a.{0} : b.{0};", "", "return b;");
  }

  void write_levels(const Variant& variant, int chunk_rows) {
    std::vector<std::string> names;
    int words = 0;
    for (const Level& level : levels_of(plan_)) {
      names.push_back(fmt::format("Level{}", names.size()));
      out_.line("");
      out_.block(
          "struct " + names.back(),
          [&] {
            out_.line(fmt::format("static constexpr int kFirstWord = {}, kSlotWords = {};", words,
                                  level.slot_words(variant)));
            write_level(level, chunk_rows);
          },
          ";");
      words += level.slot_words(variant);
    }
    out_.line(fmt::format("using Levels = List<{}>;", fmt::join(names, ", ")));
    out_.line(
        fmt::format("static constexpr int kSlotWords = {}, kHistory = {};", words, plan_.history));
  }

  void write_level(const Level& level, int chunk_rows) {
    const Monoid monoid = product_of(level);
    map_ = members_of("m", monoid.fields);
    Members part;
    for (const analysis::Stage* stage : level.stages) {
      for (const int variable : stage->variables) part.push_back(state_[variable]);
    }
    out_.record("Map", map_);
    out_.record("Part", part);
    memberwise("Part get(const State& s)", part, "part.{0} = s.{0};", "Part part{};",
               "return part;");
    memberwise("void set(State& s, const Part& part)", part, "s.{0} = part.{0};");
    function("Map", "encode", "const State& s, const Row& row", map_, monoid.encode);
    function("Map", "extend", "const Map& map, const State& s, const Row& row", map_,
             monoid.extend);
    function("Map", "compose", "const Map& map, const Map& then", map_, monoid.compose);
    function("Part", "decode", "const Map& map, const Part& s", part, monoid.decode);

    // Overwriting what is the same for every chunk lets the compiler drop it from `extend`.
    std::vector<std::string> targets;
    Tuple fields = uniform_fields(monoid, chunk_rows);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i]) targets.push_back("map." + map_[i].name);
    }
    std::erase(fields, Expr());
    out_.block("static void finish(Map& map, const Uniforms& u)", [&] { assign(targets, fields); });
  }

  void write_seam_check() {
    const analysis::SeamCheck& seam = plan_.seam;
    for (const ir::Type type : seam.magnitudes)
      magnitudes_.push_back({identifier("g", magnitudes_.size(), "stage"), type});
    out_.line("");
    out_.line(fmt::format("static constexpr bool kChecked = {};", static_cast<bool>(seam.agrees)));
    out_.record("Magnitudes", magnitudes_);
    function("Magnitudes", "track", "const Magnitudes& largest, const State& s, const Row& row",
             magnitudes_, seam.track);
    out_.block(
        "static bool agrees(const State& s, const State& predicted, const Magnitudes& largest, "
        "const Uniforms& u)",
        [&] {
          assign({"const bool holds"},
                 {seam.agrees ? seam.agrees : op_.graph->constant(ir::Value::of(true))});
          out_.line("return holds;");
        });
  }

  // Comes last, once every function has been hoisted from. The host passes a word for each.
  void write_uniforms() {
    out_.line("");
    out_.block(
        "struct alignas(8) Uniforms",
        [&] {
          for (std::size_t index = 0; const Expr value : uniforms_.values()) {
            out_.line(
                fmt::format("alignas(8) {} {};", ir::spelling(value->type), uniform_name(index++)));
          }
        },
        ";");
  }

  Writer& out_;
  const analysis::Plan& plan_;
  const analysis::Operator& op_;
  Uniforms uniforms_;
  Members state_;
  Members row_;
  Members output_;
  Members map_;  // Of the level being written.
  Members magnitudes_;
};

}  // namespace

Tuple write_operator(Writer& out, const analysis::Plan& plan, const Variant& variant,
                     int chunk_rows) {
  Tuple uniforms;
  out.block(
      "struct Operator", [&] { uniforms = OperatorWriter(out, plan).write(variant, chunk_rows); },
      ";");
  return uniforms;
}

}  // namespace scanjit::engine
