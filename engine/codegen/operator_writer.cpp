// Every function here is printed from the IR, so no text of the user's reaches a compiler.
#include "engine/codegen/operator_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "analysis/algebra/cost.hpp"
#include "analysis/facts/work.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"
#include "engine/codegen/in_place.hpp"
#include "engine/codegen/lanes.hpp"
#include "engine/codegen/reciprocals.hpp"
#include "engine/codegen/uniforms.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {
namespace {

using analysis::Monoid;
using ir::Expr;
using ir::Role;
using ir::Tuple;

constexpr std::string_view kSeamParameters =
    "const State& s, const State& after, const Magnitudes& largest";

bool is_short(const Bound& bound) {
  constexpr int kMostOperations = 8;
  const Tuple roots = bound.row();
  const auto uniform = analysis::uniform_nodes(roots);
  const auto operations = std::ranges::count_if(ir::post_order(roots), [&](Expr node) {
    return !node->operands.empty() && !uniform.contains(node);
  });
  return operations <= kMostOperations && vectorises(roots);
}

bool is_only_in_place(const Bound& bound, const Variant& variant) {
  if (variant.is_cuda()) return variant.is_loop() && !bound.in_place.arrays.empty();
  return variant.kernel == Kernel::Loop || variant.kernel == Kernel::GroupLoop;
}

Members column_members(std::string_view prefix, const std::vector<BoundColumn>& columns) {
  Members members;
  for (const BoundColumn& column : columns) {
    members.push_back(
        {column.slot.marks_heads() ? "key" : identifier(prefix, members.size(), column.name),
         column.slot.type});
  }
  return members;
}

// Any byte that is not zero is true, which a C++ `bool` in memory does not allow.
std::string_view stored_spelling(const Slot& slot) {
  if (slot.encoding == Slot::Encoding::Float16) return "Float16";
  if (slot.encoding == Slot::Encoding::BFloat16) return "BFloat16";
  return ir::spelling(slot.type == ir::Type::Bool ? ir::Type::U8 : slot.type);
}

class OperatorWriter {
 public:
  OperatorWriter(Writer& out, const Bound& bound, const Variant& variant)
      : out_(out),
        bound_(bound),
        variant_(variant),
        plan_(bound.plan),
        op_(plan_.op),
        compiled_once_(!variant.is_cuda() && is_huge(bound)),
        uniforms_(op_),
        state_(members_of("s", op_.state)),
        row_(column_members("c", bound.inputs)),
        output_(column_members("o", bound.outputs)) {
    if (op_.keep) output_.push_back({"kept", ir::Type::Bool});
  }

  Tuple write() {
    const bool whole_states = !is_only_in_place(bound_, variant_);
    whole_states ? out_.record("State", state_) : out_.line("struct State;");
    out_.record("Row", row_);
    out_.record("Output", output_);
    const Staging staging = stage_columns(bound_);
    write_columns("Inputs", "Row", row_, bound_.inputs, staging.input_offsets);
    write_columns("Outputs", "Output", output_, bound_.outputs, staging.output_offsets);
    write_form();
    out_.line(fmt::format("static constexpr bool kHasFirst = {}, kShortStep = {};",
                          op_.first.has_value(), is_short(bound_)));
    out_.line(fmt::format("static constexpr int kArrayBytes = {};", array_bytes(bound_)));
    out_.line("struct Uniforms;");
    out_.line("");
    if (bound_.signature.has_segment_outputs()) {
      const Members columns(output_.begin(), output_.begin() + std::ssize(bound_.outputs));
      function("Output", "empty", "const Row& row", columns, bound_.empty);
    }
    const Records records{state_, row_, output_};
    const bool has_lanes = whole_states && !variant_.is_cuda();
    if (!variant_.is_cuda() || !bound_.in_place.arrays.empty()) {
      write_in_place(out_, bound_,
                     {records, [&](ir::Variable variable) { return name(variable); },
                      [&](const Tuple& values) { return lower(values); }},
                     has_lanes);
    }
    if (has_lanes) write_lanes(out_, bound_, records);
    if (whole_states) write_loop();
    if (!variant_.is_loop()) {
      write_seam_check();
      write_levels();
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
      case Role::After:
      case Role::Predicted: return "after." + state_[index].name;
      case Role::Column: return "row." + row_[index].name;
      case Role::Map: return "map." + map_[index].name;
      case Role::Then: return "then." + map_[index].name;
      case Role::Magnitude: return "largest." + magnitudes_[index].name;
      case Role::Parameter: break;
    }
    return "u." + uniform_name(index);
  }

  Tuple lower(const Tuple& values) {
    return uniforms_.hoist(with_reciprocals(values, /*floats=*/variant_.is_cuda()));
  }

  void assign(const std::vector<std::string>& targets, const Tuple& values) {
    out_.assign(targets, lower(values), [&](ir::Variable variable) { return name(variable); });
  }

  // The functions of a huge operator would be inlined, and so compiled, at each of their uses.
  void define(std::string_view signature, const std::function<void()>& body) {
    out_.block(fmt::format("{}static {}", compiled_once_ ? "[[gnu::noinline]] " : "", signature),
               body);
  }

  void function(std::string_view type, std::string_view name, std::string_view parameters,
                const Members& members, const Tuple& values) {
    std::vector<std::string> targets;
    for (const auto& member : members) targets.push_back("result." + member.name);
    define(fmt::format("{} {}({}, const Uniforms& u)", type, name, parameters), [&] {
      out_.line(fmt::format("{} result{{}};", type));
      assign(targets, values);
      out_.line("return result;");
    });
  }

  void scalar(std::string_view type, std::string_view name, std::string_view parameters,
              Expr value) {
    define(fmt::format("{} {}({}, const Uniforms& u)", type, name, parameters), [&] {
      assign({fmt::format("const {} result", type)}, {value});
      out_.line("return result;");
    });
  }

  [[nodiscard]] Expr truth(bool value) const { return op_.graph->constant(ir::Value::of(value)); }

  // A function whose body is `pattern` once for each member, between `before` and `after`.
  void memberwise(std::string_view signature, const Members& members, std::string_view pattern,
                  std::string_view before = "", std::string_view after = "") {
    define(signature, [&] {
      if (!before.empty()) out_.line(before);
      for (const auto& member : members) out_.line(fmt::format(fmt::runtime(pattern), member.name));
      if (!after.empty()) out_.line(after);
    });
  }

  void write_columns(std::string_view list, std::string_view record, const Members& members,
                     const std::vector<BoundColumn>& columns, const std::vector<int>& offsets) {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Slot& slot = columns[i].slot;
      types.push_back(fmt::format("Column<&{}::{}, {}, Per::{}, {}, {}>", record, members[i].name,
                                  stored_spelling(slot), slot.is_per_segment() ? "Segment" : "Row",
                                  columns[i].position, offsets[i]));
      if (slot.marks_heads()) write_key(slot, types.back());
    }
    out_.line(fmt::format("using {} = List<{}>;", list, fmt::join(types, ", ")));
  }

  void write_form() {
    constexpr std::array kKinds = {"PackedRows", "IndexedRows", "RangeRows", "AxisRows"};
    const Access& access = variant_.access;
    const Signature& signature = access.signature;
    out_.line(!access.is_mapped()
                  ? "using Cursor = PackedCursor;"
                  : fmt::format("using Cursor = MappedCursor<{}, Direction::{}>;",
                                kKinds[static_cast<std::size_t>(access.placement)],
                                access.direction == Direction::Forward ? "Forward" : "Reverse"));
    out_.line(fmt::format("static constexpr bool kMapped = {}, kSegmentOutputs = {}, kKeyed = {};",
                          access.is_mapped(), signature.has_segment_outputs(),
                          signature.has_key()));
    out_.line(fmt::format("static constexpr bool kExclusive = {}, kKeeps = {}, kChecked = {};",
                          signature.exclusive, static_cast<bool>(op_.keep),
                          !variant_.is_loop() && plan_.seam.agrees));
  }

  void write_key(const Slot& key, std::string_view column) {
    out_.line(fmt::format("using Key = {};", column));
    out_.line(fmt::format("static bool is_head({0} previous, {0} key) {{ return {1}; }}",
                          ir::spelling(key.type),
                          key.role == Slot::Role::HeadFlag
                              ? "key != 0"
                              : "previous != key && (previous == previous || key == key)"));
  }

  void write_loop() {
    Tuple emit = bound_.emit;
    if (op_.keep) emit.push_back(op_.keep);
    function("State", "initial", "const Row& row", state_, bound_.initial);
    function("State", "start", "const Row& row", state_, bound_.start);
    function("State", "step", "const State& s, const Row& row", state_, op_.step);
    function("Output", "emit", "const State& s, const State& after, const Row& row", output_, emit);
    memberwise("State choose(bool first, const State& a, State b)", state_,
               "b.{0} = first ? a.{0} : b.{0};", "", "return b;");
  }

  void write_levels() {
    std::vector<std::string> names;
    int words = 0;
    for (const Level& level : levels_of(plan_)) {
      names.push_back(fmt::format("Level{}", names.size()));
      out_.line("");
      out_.block(
          "struct " + names.back(),
          [&] {
            out_.line(fmt::format("static constexpr int kFirstWord = {}, kDescriptorWords = {};",
                                  words, descriptor_words(level, variant_)));
            out_.line(fmt::format("static constexpr bool kGuessed = {};", level.guessed));
            const Members part = write_part(level);
            if (level.guessed) {
              out_.record("Map", {});
              out_.line("using Varying = Map;");
            } else {
              write_monoid(level.product(), part);
            }
            if (plan_.seam.agrees) write_stages(level);
          },
          ";");
      words += descriptor_words(level, variant_);
    }
    out_.line(fmt::format("using Levels = List<{}>;", fmt::join(names, ", ")));
    out_.line(fmt::format("static constexpr int kDescriptorWords = {}, kHistory = {};", words,
                          plan_.history));
    out_.line(fmt::format("static constexpr bool kGuesses = {}, kRelaxed = {};", plan_.guesses(),
                          plan_.relaxed));
  }

  Members write_part(const Level& level) {
    Members part;
    for (const analysis::Stage* stage : level.stages) {
      for (const int variable : stage->variables) part.push_back(state_[variable]);
    }
    out_.record("Part", part);
    memberwise("Part get(const State& s)", part, "part.{0} = s.{0};", "Part part{};",
               "return part;");
    memberwise("void set(State& s, const Part& part)", part, "s.{0} = part.{0};");
    return part;
  }

  void write_monoid(const Monoid& monoid, const Members& part) {
    map_ = members_of("m", monoid.fields);
    out_.record("Map", map_);
    function("Map", "encode", "const State& s, const Row& row", map_, monoid.encode);
    function("Map", "extend", "const Map& map, const State& s, const Row& row", map_,
             monoid.extend);
    function("Map", "compose", "const Map& map, const Map& then", map_, monoid.compose);
    function("Part", "decode", "const Map& map, const Part& s", part, monoid.decode);

    // Overwriting what is the same for every chunk lets the compiler drop it from `extend`.
    std::vector<std::string> targets;
    Tuple fields = uniform_fields(monoid, variant_.tile.chunk_rows());
    if (!variant_.is_cuda()) write_level_lanes(out_, bound_, state_, monoid);
    Members varying;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i]) targets.push_back("map." + map_[i].name);
      if (!fields[i]) varying.push_back(map_[i]);
    }
    std::erase(fields, Expr());
    define("void finish(Map& map, const Uniforms& u)", [&] { assign(targets, fields); });
    if (variant_.is_cuda()) write_varying(monoid, varying, variant_.tile.rows());
  }

  // Tiles and groups pass on only the fields that their rows decide.
  void write_varying(const Monoid& monoid, const Members& varying, int tile_rows) {
    out_.record("Varying", varying);
    memberwise("Varying varying(const Map& map)", varying, "part.{0} = map.{0};", "Varying part{};",
               "return part;");
    for (const auto& [name, rows] :
         {std::pair("of_tile", tile_rows), {"of_group", tile_rows * kernel::kGroupTiles}}) {
      Tuple fields = uniform_fields(monoid, rows);
      for (int i = 0; Expr & field : fields) {
        if (!field) field = op_.graph->variable(Role::Map, i, monoid.fields[i].type);
        ++i;
      }
      function("Map", name, "const Varying& map", map_, fields);
    }
  }

  void write_seam_check() {
    const analysis::SeamCheck& seam = plan_.seam;
    for (const ir::Type type : seam.magnitudes)
      magnitudes_.push_back({identifier("g", magnitudes_.size(), "stage"), type});
    out_.line("");
    out_.record("Magnitudes", magnitudes_);
    function("Magnitudes", "track", "const Magnitudes& largest, const State& s, const Row& row",
             magnitudes_, seam.track);
    scalar("bool", "agrees", kSeamParameters, seam.agrees ? seam.agrees : truth(true));
    scalar("bool", "harmless", kSeamParameters, seam.harmless ? seam.harmless : truth(false));
    scalar("bool", "lifts", "const Row& row", seam.lifts ? seam.lifts : truth(false));
    if (!seam.agrees) return;
    kernel::Stages checked = 0;
    Members carried;
    for (std::size_t i = 0; const analysis::Stage& stage : plan_.stages) {
      if (seam.stages[i++]) checked |= bit_of(stage);
      if (std::holds_alternative<analysis::Unread>(stage.method)) continue;
      for (const int variable : stage.variables) carried.push_back(state_[variable]);
    }
    out_.line(fmt::format("static constexpr Stages kCheckedStages = {:#x};", checked));
    memberwise("bool same(const State& a, const State& b)", carried,
               "all &= op::same_bits(a.{0}, b.{0});", "bool all = true;", "return all;");
  }

  // What a repair needs, to treat each of a level's stages on its own.
  void write_stages(const Level& level) {
    kernel::Stages all = 0;
    Expr failures = op_.graph->constant(ir::Type::U32, 0);
    for (const analysis::Stage* stage : level.stages) {
      all |= bit_of(*stage);
      if (const Expr agrees = plan_.seam.stages[stage - plan_.stages.data()]) {
        failures = failures | select(agrees, constant_like(failures, 0),
                                     constant_like(failures, bit_of(*stage)));
      }
    }
    const auto stagewise = [&](std::string_view pattern) {
      for (const analysis::Stage* stage : level.stages) {
        for (const int variable : stage->variables)
          out_.line(fmt::format(fmt::runtime(pattern), state_[variable].name, bit_of(*stage)));
      }
    };
    out_.line(fmt::format("static constexpr Stages kStages = {:#x};", all));
    define("Stages differences(const Part& a, const Part& b)", [&] {
      out_.line("Stages stages = 0;");
      stagewise("stages |= op::same_bits(a.{0}, b.{0}) ? 0 : {1:#x};");
      out_.line("return stages;");
    });
    define("Part blend(Stages stages, const Part& a, Part b)", [&] {
      stagewise("b.{0} = (stages & {1:#x}) != 0 ? a.{0} : b.{0};");
      out_.line("return b;");
    });
    scalar("Stages", "failures", kSeamParameters, failures);
  }

  // Stages that no level carries have none.
  [[nodiscard]] kernel::Stages bit_of(const analysis::Stage& stage) const {
    const auto earlier = std::count_if(plan_.stages.data(), &stage,
                                       [](const analysis::Stage& each) { return each.level >= 0; });
    return stage.level >= 0 ? 1U << std::min<std::ptrdiff_t>(earlier, 31) : 0;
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
  const Bound& bound_;
  const Variant& variant_;
  const analysis::Plan& plan_;
  const analysis::Operator& op_;
  bool compiled_once_;
  Uniforms uniforms_;
  Members state_;
  Members row_;
  Members output_;
  Members map_;  // Of the level being written.
  Members magnitudes_;
};

}  // namespace

Tuple write_operator(Writer& out, const Bound& bound, const Variant& variant) {
  Tuple uniforms;
  out.block(
      "struct Operator", [&] { uniforms = OperatorWriter(out, bound, variant).write(); }, ";");
  return uniforms;
}

}  // namespace scanjit::engine
