// Each level is a struct of its own, with its share of the state and the product of its monoids.
#include "engine/codegen/scan_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/algebra/cost.hpp"
#include "analysis/ir/build.hpp"
#include "engine/codegen/lanes.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {
namespace {

using analysis::Monoid;
using ir::Expr;
using ir::Role;
using ir::Tuple;

constexpr std::string_view kSeamParameters =
    "const State& s, const State& after, const Magnitudes& largest";

class ScanWriter {
 public:
  ScanWriter(Writer& out, Functions& functions, const Bound& bound, const Variant& variant)
      : out_(out),
        functions_(functions),
        bound_(bound),
        variant_(variant),
        plan_(bound.plan),
        op_(plan_.op) {}

  void write() {
    write_clocks();
    write_seam_check();
    write_levels();
  }

 private:
  [[nodiscard]] Expr truth(bool value) const { return op_.graph->constant(ir::Value::of(value)); }

  void write_clocks() {
    std::vector<std::string> targets;
    Tuple values;
    for (const analysis::Stage& stage : plan_.stages) {
      const auto* clock = std::get_if<analysis::Clock>(&stage.method);
      if (clock == nullptr) continue;
      for (const int variable : stage.variables)
        targets.push_back("s." + functions_.state[variable].name);
      values.insert(values.end(), clock->values.begin(), clock->values.end());
    }
    out_.line(fmt::format("static constexpr bool kClocked = {};", plan_.has_clocks()));
    functions_.procedure("set_clocks", "State& s, int32_t rows, const Row& row", targets, values);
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
      for (const int variable : stage->variables) part.push_back(functions_.state[variable]);
    }
    out_.record("Part", part);
    functions_.memberwise("Part get(const State& s)", part, "part.{0} = s.{0};", "Part part{};",
                          "return part;");
    functions_.memberwise("void set(State& s, const Part& part)", part, "s.{0} = part.{0};");
    return part;
  }

  void write_monoid(const Monoid& monoid, const Members& part) {
    functions_.map = members_of("m", monoid.fields);
    out_.record("Map", functions_.map);
    functions_.record("Map", "encode", "const State& s, const Row& row", functions_.map,
                      monoid.encode);
    functions_.record("Map", "extend", "const Map& map, const State& s, const Row& row",
                      functions_.map, monoid.extend);
    functions_.shared_record("Map", "compose", "const Map& map, const Map& then", functions_.map,
                             monoid.compose);
    functions_.shared_record("Part", "decode", "const Map& map, const Part& s", part,
                             monoid.decode);

    // Overwriting what is the same for every chunk lets the compiler drop it from `extend`.
    std::vector<std::string> targets;
    Tuple fields = uniform_fields(monoid, variant_.tile.chunk_rows());
    if (!variant_.is_cuda()) write_level_lanes(out_, bound_, functions_.state, monoid);
    Members varying;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i]) targets.push_back("map." + functions_.map[i].name);
      if (!fields[i]) varying.push_back(functions_.map[i]);
    }
    std::erase(fields, Expr());
    functions_.procedure("finish", "Map& map", targets, fields);
    if (variant_.is_cuda()) write_varying(monoid, varying, variant_.tile.rows());
  }

  // Tiles and groups pass on only the fields that their rows decide.
  void write_varying(const Monoid& monoid, const Members& varying, int tile_rows) {
    out_.record("Varying", varying);
    functions_.memberwise("Varying varying(const Map& map)", varying, "part.{0} = map.{0};",
                          "Varying part{};", "return part;");
    for (const auto& [name, rows] :
         {std::pair("of_tile", tile_rows), {"of_group", tile_rows * kernel::kGroupTiles}}) {
      Tuple fields = uniform_fields(monoid, rows);
      for (int i = 0; Expr & field : fields) {
        if (!field) field = op_.graph->variable(Role::Map, i, monoid.fields[i].type);
        ++i;
      }
      functions_.record("Map", name, "const Varying& map", functions_.map, fields);
    }
  }

  // As one function, they share their operations whatever branches those lie in.
  void write_step_and_track() {
    std::vector<std::string> targets;
    for (const auto& member : functions_.state) targets.push_back("after." + member.name);
    for (const auto& member : functions_.magnitudes) targets.push_back("next." + member.name);
    Tuple values = op_.step;
    values.insert(values.end(), plan_.seam.track.begin(), plan_.seam.track.end());
    functions_.procedure(
        "step_and_track",
        "State& after, Magnitudes& next, const State& s, const Magnitudes& largest, const Row& row",
        targets, values);
  }

  void write_seam_check() {
    const analysis::SeamCheck& seam = plan_.seam;
    out_.line("");
    out_.record("Magnitudes", functions_.magnitudes);
    functions_.record("Magnitudes", "track",
                      "const Magnitudes& largest, const State& s, const Row& row",
                      functions_.magnitudes, seam.track);
    if (variant_.is_cuda()) write_step_and_track();
    functions_.scalar("bool", "agrees", kSeamParameters, seam.agrees ? seam.agrees : truth(true));
    functions_.scalar("bool", "harmless", kSeamParameters,
                      seam.harmless ? seam.harmless : truth(false));
    functions_.scalar("bool", "lifts", "const Row& row", seam.lifts ? seam.lifts : truth(false));
    if (!seam.agrees) return;
    kernel::Stages checked = 0;
    Members carried;
    for (std::size_t i = 0; const analysis::Stage& stage : plan_.stages) {
      if (seam.stages[i++]) checked |= bit_of(stage);
      if (std::holds_alternative<analysis::Unread>(stage.method)) continue;
      for (const int variable : stage.variables) carried.push_back(functions_.state[variable]);
    }
    out_.line(fmt::format("static constexpr Stages kCheckedStages = {:#x};", checked));
    functions_.memberwise("bool same(const State& a, const State& b)", carried,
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
          out_.line(
              fmt::format(fmt::runtime(pattern), functions_.state[variable].name, bit_of(*stage)));
      }
    };
    out_.line(fmt::format("static constexpr Stages kStages = {:#x};", all));
    functions_.define("Stages differences(const Part& a, const Part& b)", [&] {
      out_.line("Stages stages = 0;");
      stagewise("stages |= op::same_bits(a.{0}, b.{0}) ? 0 : {1:#x};");
      out_.line("return stages;");
    });
    functions_.define("Part blend(Stages stages, const Part& a, Part b)", [&] {
      stagewise("b.{0} = (stages & {1:#x}) != 0 ? a.{0} : b.{0};");
      out_.line("return b;");
    });
    functions_.scalar("Stages", "failures", kSeamParameters, failures);
  }

  // Stages that no level carries have none.
  [[nodiscard]] kernel::Stages bit_of(const analysis::Stage& stage) const {
    const auto earlier = std::count_if(plan_.stages.data(), &stage,
                                       [](const analysis::Stage& each) { return each.level >= 0; });
    return stage.level >= 0 ? 1U << std::min<std::ptrdiff_t>(earlier, 31) : 0;
  }

  Writer& out_;
  Functions& functions_;
  const Bound& bound_;
  const Variant& variant_;
  const analysis::Plan& plan_;
  const analysis::Operator& op_;
};

}  // namespace

void write_scan(Writer& out, Functions& functions, const Bound& bound, const Variant& variant) {
  ScanWriter(out, functions, bound, variant).write();
}

}  // namespace scanjit::engine
