// A unit is the operator, its tile's shape, and the templates that it includes.
#include "engine/codegen/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/codegen/operator_writer.hpp"

namespace scanjit::engine {

/// The files of `templates/`, embedded by the build.
std::span<const std::pair<std::string_view, std::string_view>> templates();

namespace {

// A kernel, as the header that has its template and the rest of `SCANJIT_ENTRY`'s arguments.
struct Instance {
  std::string_view header;
  std::string arguments;
};

Instance on_cuda(Entry entry, const TileShape& tile) {
  switch (entry) {
    case Entry::Scan:
      return {"cuda/scan.cuh",
              fmt::format("{0}, {1}, scan_tile<Operator, TileShape<{0}, {2}, {3}, {4}>>",
                          tile.chunks, tile.resident, tile.batch, tile.batches, tile.halo)};
    case Entry::Repair:
      return {"cuda/repair.cuh",
              fmt::format("kHelperThreads, 1, repair_segments<Operator, {}>", tile.chunk_rows())};
    default: return {"cuda/serial.cuh", "kHelperThreads, 1, run_segments<Operator>"};
  }
}

Instance on_cpu(Entry entry, const TileShape& tile) {
  switch (entry) {
    case Entry::Scan:
      return {"cpu/scan.hpp", fmt::format("scan_tiles<Operator, {}>", tile.chunk_rows())};
    case Entry::Repair:
      return {"cpu/scan.hpp", fmt::format("repair_segments<Operator, {}>", tile.chunk_rows())};
    default: return {"cpu/serial.hpp", fmt::format("run_segments<Operator, {}>", tile.rows())};
  }
}

runtime::Unit unit_of(std::string source, const Variant& variant) {
  runtime::Unit unit{.source = std::move(source)};
  for (const auto& [name, text] : templates()) {
    if (!name.starts_with(variant.is_cuda() ? "templates/cpu/" : "templates/cuda/"))
      unit.headers.push_back({name, text});
  }
  return unit;
}

Part part_with(const std::vector<Entry>& entries, std::string_view operator_text,
               const Variant& variant, const TileShape& tile) {
  std::set<std::string_view> headers{"common/ops.hpp",
                                     variant.is_cuda() ? "cuda/entry.cuh" : "cpu/entry.hpp"};
  std::string kernels;
  for (const Entry entry : entries) {
    const Instance instance = variant.is_cuda() ? on_cuda(entry, tile) : on_cpu(entry, tile);
    headers.insert(instance.header);
    kernels += fmt::format("SCANJIT_ENTRY({}, {})\n", name_of(entry), instance.arguments);
  }
  std::string source;
  for (const std::string_view header : headers)
    source += fmt::format("#include \"templates/{}\"\n", header);
  source += fmt::format("\nnamespace scanjit::kernel {{\n\n{}\n{}\n}}\n", operator_text, kernels);
  return {unit_of(std::move(source), variant), entries};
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
  const ir::Tuple uniforms = write_operator(out, plan, variant, tile.chunk_rows());
  const std::string operator_text = std::move(out).text();
  std::vector entries{scans ? Entry::Scan : Entry::Serial};
  if (checked) entries.push_back(Entry::Repair);

  std::vector<Part> parts;
  if (variant.is_cuda()) {
    for (const Entry entry : entries)
      parts.push_back(part_with({entry}, operator_text, variant, tile));
    parts.push_back({unit_of("#include \"templates/cuda/prepare.cuh\"\n", variant),
                     {Entry::Prepare, Entry::Validate}});
  } else {
    parts.push_back(part_with(entries, operator_text, variant, tile));
  }

  int slot_words = 0;
  if (scans) {
    for (const Level& level : levels_of(plan)) slot_words += level.slot_words(variant);
  }
  return {.parts = std::move(parts),
          .variant = variant,
          .tile = tile,
          .shared_bytes = (tile.halo + tile.rows()) * stage_columns(plan.op).row_bytes,
          .slot_words = slot_words,
          .checked = checked,
          .rereads = checked || (scans && plan.history > 0),
          .uniform_values = ir::Interpreter(uniforms)};
}

}  // namespace scanjit::engine
