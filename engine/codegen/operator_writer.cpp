// The records, the columns, and the functions of the loop.
#include "engine/codegen/operator_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "analysis/facts/work.hpp"
#include "analysis/ir/traverse.hpp"
#include "engine/codegen/backward_writer.hpp"
#include "engine/codegen/in_place.hpp"
#include "engine/codegen/lanes.hpp"
#include "engine/codegen/scan_writer.hpp"
#include "engine/codegen/window_writer.hpp"

namespace scanjit::engine {
namespace {

using ir::Expr;
using ir::Tuple;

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
  if (bound.plan.window || bound.adjoint) return false;
  if (variant.is_cuda()) return variant.is_loop() && !bound.in_place.arrays.empty();
  return variant.is_scalar_loop();
}

// Any byte that is not zero is true, which a C++ `bool` in memory does not allow.
std::string_view stored_spelling(const Slot& slot) {
  if (slot.encoding == Slot::Encoding::Float16) return "Float16";
  if (slot.encoding == Slot::Encoding::BFloat16) return "BFloat16";
  if (slot.encoding == Slot::Encoding::Bit) return "Bit";
  if (slot.narrower == ir::Type::Bool) return "Flag";
  return ir::spelling(slot.type == ir::Type::Bool ? ir::Type::U8
                                                  : slot.narrower.value_or(slot.type));
}

std::string_view per_spelling(const Slot& slot) {
  constexpr std::array kNames = {"Row", "Segment", "", "Chunk", "Band", "Lag"};
  if (slot.role == Slot::Role::OutputGradient && !slot.is_per_segment()) return "OutputRow";
  return kNames[static_cast<std::size_t>(slot.source)];
}

class OperatorWriter {
 public:
  OperatorWriter(Writer& out, const Bound& bound, const Variant& variant)
      : out_(out),
        bound_(bound),
        variant_(variant),
        op_(bound.plan.op),
        functions_(out, bound, variant) {}

  Tuple write() {
    const bool whole_states = !is_only_in_place(bound_, variant_);
    whole_states ? out_.record("State", functions_.state) : out_.line("struct State;");
    out_.record("Row", functions_.row);
    out_.record("Output", functions_.output);
    const Staging staging = stage_columns(bound_, variant_.is_across());
    write_columns("Inputs", "Row", functions_.row, bound_.inputs, staging.input_offsets);
    write_columns("Outputs", "Output", functions_.output, bound_.outputs, staging.output_offsets);
    write_derived(staging.derived_offsets);
    write_form();
    out_.line(fmt::format("static constexpr bool kHasFirst = {}, kShortStep = {};",
                          op_.first.has_value(), is_short(bound_)));
    out_.line(fmt::format("static constexpr int kViews = {}, kAxes = {}, kArrayBytes = {};",
                          bound_.signature.columns.size(), variant_.access.axes,
                          array_bytes(bound_)));
    out_.line(
        fmt::format("static constexpr int kSnapshotRows = {};", bound_.signature.snapshot_rows));
    out_.line("struct Uniforms;");
    out_.line("");
    if (bound_.signature.has_segment_outputs()) {
      const Members columns(functions_.output.begin(),
                            functions_.output.begin() + std::ssize(bound_.outputs));
      functions_.record("Output", "empty", "const Row& row", columns, bound_.empty);
    }
    if (bound_.adjoint) {
      write_step();
      write_snapshots();
      write_backward(out_, functions_, bound_, variant_);
      return functions_.write_uniforms();
    }
    const Records records{functions_.state, functions_.row, functions_.output};
    const bool slides = bound_.plan.window.has_value();
    const bool has_lanes = whole_states && !variant_.is_cuda();
    if (!slides && (!variant_.is_cuda() || !bound_.in_place.arrays.empty())) {
      write_in_place(out_, bound_, {records, functions_}, has_lanes);
    }
    if (has_lanes) write_lanes(out_, bound_, records);
    if (whole_states) write_loop();
    if (!variant_.is_loop()) write_scan(out_, functions_, bound_, variant_);
    if (slides) write_window(out_, functions_, bound_.plan, has_lanes);
    return functions_.write_uniforms();
  }

 private:
  void write_columns(std::string_view list, std::string_view record, const Members& members,
                     const std::vector<BoundColumn>& columns, const std::vector<int>& offsets) {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Slot& slot = columns[i].slot;
      types.push_back(fmt::format("Column<&{}::{}, {}, Per::{}, {}, {}, {}>", record,
                                  members[i].name, stored_spelling(slot), per_spelling(slot),
                                  columns[i].position, offsets[i], columns[i].lag));
      if (slot.marks_heads()) write_key(slot, types.back());
    }
    out_.line(fmt::format("using {} = List<{}>;", list, fmt::join(types, ", ")));
  }

  void write_snapshots() {
    Members members;
    for (const BoundColumn& column : bound_.snapshots)
      members.push_back(functions_.state[column.slot.index]);
    write_columns("Snapshots", "State", members, bound_.snapshots,
                  std::vector<int>(members.size()));
  }

  void write_derived(const std::vector<int>& offsets) {
    std::vector<std::string> types;
    for (const auto& [name, type] : std::span(functions_.row).last(offsets.size())) {
      types.push_back(fmt::format("Column<&Row::{}, {}, Per::Row, -1, {}, 0>", name,
                                  ir::spelling(type), offsets[types.size()]));
    }
    out_.line(fmt::format("using Derived = List<{}>;", fmt::join(types, ", ")));
  }

  void write_form() {
    constexpr std::array kKinds = {"PackedRows", "IndexedRows", "RangeRows", "PackedRows"};
    const Access& access = variant_.access;
    const Signature& signature = access.signature;
    const char* direction = access.direction == Direction::Forward ? "Forward"
                            : access.is_mirrored()                 ? "Mirrored"
                                                                   : "Reverse";
    out_.line(!access.is_mapped()
                  ? "using Cursor = PackedCursor;"
                  : fmt::format("using Cursor = MappedCursor<{}, Direction::{}, {}>;",
                                kKinds[static_cast<std::size_t>(access.placement)], direction,
                                variant_.in_bands() ? 0 : access.axes));
    out_.line(fmt::format("static constexpr bool kMirrored = {}, kSorted = {};",
                          access.is_mirrored(), access.placement == Placement::Sorted));
    out_.line(fmt::format("static constexpr bool kMapped = {}, kSegmentOutputs = {}, kKeyed = {};",
                          access.is_mapped(), signature.has_segment_outputs(),
                          signature.has_key()));
    out_.line(fmt::format("static constexpr bool kExclusive = {}, kKeeps = {}, kChecked = {};",
                          signature.exclusive, static_cast<bool>(op_.keep),
                          !variant_.is_loop() && bound_.plan.seam.agrees));
  }

  void write_key(const Slot& key, std::string_view column) {
    out_.line(fmt::format("using Key = {};", column));
    out_.line(fmt::format(
        "static bool is_head({0} previous, {0} key) {{ return {1}; }}", ir::spelling(key.type),
        key.role == Slot::Role::Key     ? "previous != key && (previous == previous || key == key)"
        : variant_.access.is_mirrored() ? "previous != 0"
                                        : "key != 0"));
  }

  void write_step() {
    functions_.record("State", "initial", "const Row& row", functions_.state, bound_.initial);
    functions_.record("State", "start", "const Row& row", functions_.state, bound_.start);
    functions_.record("State", "step", "const State& s, const Row& row", functions_.state,
                      op_.step);
    functions_.memberwise("State choose(bool first, const State& a, State b)", functions_.state,
                          "b.{0} = first ? a.{0} : b.{0};", "", "return b;");
  }

  void write_loop() {
    write_step();
    Tuple emit = bound_.emit;
    if (op_.keep) emit.push_back(op_.keep);
    functions_.record("Output", "emit", "const State& s, const State& after, const Row& row",
                      functions_.output, emit);
    std::vector<std::string> derived;
    for (const auto& member : std::span(functions_.row).last(bound_.derived.size()))
      derived.push_back("row." + member.name);
    functions_.procedure("derive", "Row& row, const State& s", derived, bound_.derived);
  }

  Writer& out_;
  const Bound& bound_;
  const Variant& variant_;
  const analysis::Operator& op_;
  Functions functions_;
};

}  // namespace

Tuple write_operator(Writer& out, const Bound& bound, const Variant& variant) {
  Tuple uniforms;
  out.block(
      "struct Operator", [&] { uniforms = OperatorWriter(out, bound, variant).write(); }, ";");
  return uniforms;
}

}  // namespace scanjit::engine
