// A unit is the operator, its tile's shape, and the templates that it includes.
#include "engine/codegen/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/codegen/operator_writer.hpp"

namespace scanjit::engine {

/// The files of `templates/`, embedded by the build.
std::span<const std::pair<std::string_view, std::string_view>> templates();

namespace {

void write_shape(Writer& out, const Variant& variant, const TileShape& tile) {
  if (!variant.is_cuda()) {
    out.line(fmt::format("constexpr int kChunkRows = {}, kTileRows = {};", tile.chunk_rows(),
                         tile.rows()));
  } else if (variant.kernel == Variant::Kernel::Scan) {
    out.line(fmt::format("using Shape = TileShape<{}, {}, {}, {}>;", tile.chunks, tile.batch,
                         tile.batches, tile.halo));
    out.line(fmt::format("constexpr int kResidentBlocks = {};", tile.resident));
  }
}

}  // namespace

std::vector<std::uint64_t> Generated::uniforms(std::span<const ir::Value> parameters) const {
  const ir::Values values = uniform_values({{ir::Role::Parameter, parameters}});
  std::vector<std::uint64_t> words(std::max<std::size_t>(values.size(), 1));
  std::ranges::transform(values, words.begin(), &ir::Value::bits);
  return words;
}

Generated generate(const analysis::Plan& plan, const Variant& variant, const TileShape& tile) {
  const bool scans = variant.kernel == Variant::Kernel::Scan;
  const bool checked = scans && plan.seam.agrees;

  Writer out;
  out.line("#include \"templates/common/ops.hpp\"");
  out.line(variant.is_cuda() && scans ? "#include \"templates/cuda/tile.cuh\""
                                      : "#include \"templates/common/columns.hpp\"");
  out.line("\nnamespace scanjit::kernel {\n");
  const ir::Tuple uniforms = write_operator(out, plan, variant, tile.chunk_rows());
  write_shape(out, variant, tile);
  out.line("\n}  // namespace scanjit::kernel\n");
  if (scans) out.line("#define SCANJIT_SCAN");
  if (checked) out.line("#define SCANJIT_CHECKED");
  out.line(variant.is_cuda() ? "#include \"templates/cuda/kernels.cuh\""
                             : "#include \"templates/cpu/kernels.hpp\"");

  runtime::Unit unit{.source = std::move(out).text()};
  for (const auto& [name, text] : templates()) {
    if (!name.starts_with(variant.is_cuda() ? "templates/cpu/" : "templates/cuda/"))
      unit.headers.push_back({name, text});
  }
  int slot_words = 0;
  if (scans) {
    for (const Level& level : levels_of(plan)) slot_words += level.slot_words(variant);
  }
  return {.unit = std::move(unit),
          .variant = variant,
          .tile = tile,
          .shared_bytes = (tile.halo + tile.rows()) * stage_columns(plan.op).row_bytes,
          .slot_words = slot_words,
          .checked = checked,
          .rereads = checked || (scans && plan.history > 0),
          .uniform_values = ir::Interpreter(uniforms)};
}

}  // namespace scanjit::engine
