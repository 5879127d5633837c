// A unit is the operator, the templates that it includes, and a line for each of its kernels.
#include "engine/codegen/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/codegen/in_place.hpp"
#include "engine/codegen/operator_writer.hpp"
#include "engine/codegen/templates.hpp"
#include "templates/common/arguments.hpp"

namespace scanjit::engine {

bool Generated::has(Entry entry) const {
  return std::ranges::any_of(
      parts, [&](const Part& part) { return std::ranges::count(part.entries, entry) > 0; });
}

GeneratedOperator generate_operator(const Bound& bound, const Variant& variant) {
  const analysis::Plan& plan = bound.plan;
  const bool scans = !variant.is_loop();
  const Staging staging = stage_columns(bound, variant.is_across());
  Writer out;
  Generated code{.variant = variant,
                 .row_bytes = staging.row_bytes,
                 .moved_bytes = staging.moved_bytes,
                 .state_bytes = 8 * std::max(1, static_cast<int>(plan.op.state.size())),
                 .array_bytes = plan.window ? 0 : array_bytes(bound),
                 .map_bytes = plan.window && plan.levels > 0 ? levels_of(plan)[0].map_bytes : 0,
                 .checked = scans && plan.seam.agrees,
                 .recalls = (scans && plan.history > 0) || !plan.op.lags.empty() || plan.window,
                 .keeps = static_cast<bool>(plan.op.keep),
                 .guesses = plan.guesses(),
                 .uniforms = UniformWords(write_operator(out, bound, variant))};
  if (bound.adjoint) {
    code.recalled = bound.adjoint->recalled;
    code.state_bytes = trail_bytes(bound);
    if (variant.kernel != Kernel::BackwardLoop) code.descriptor_words = 2 * map_fields(bound);
  }
  if (scans) {
    const std::vector<Level> levels = levels_of(plan);
    for (const Level& level : levels) code.descriptor_words += descriptor_words(level, variant);
    if (code.keeps) code.descriptor_words += kernel::kKeptDescriptorWords;
  }
  return {std::move(code), std::move(out).text()};
}

runtime::Unit make_unit(std::string source, const Variant& variant) {
  runtime::Unit unit{.source = std::move(source)};
  for (const auto& [name, text] : templates()) {
    if (!name.starts_with(variant.is_cuda() ? "templates/cpu/" : "templates/cuda/"))
      unit.headers.push_back({name, text});
  }
  return unit;
}

Part make_part(std::span<const Instance> instances, std::string_view operator_text,
               const Variant& variant) {
  std::set<std::string_view> headers{variant.is_cuda() ? "cuda/entry.cuh" : "cpu/entry.hpp"};
  std::vector<Entry> entries;
  std::string kernels;
  for (const auto& [entry, header, arguments] : instances) {
    headers.insert(header);
    entries.push_back(entry);
    kernels += fmt::format("SCANJIT_ENTRY({}, {})\n", name_of(entry), arguments);
  }
  std::string source = fmt::format("#define SCANJIT_MIRRORED {}\n", variant.access.is_mirrored());
  for (const std::string_view header : headers)
    source += fmt::format("#include \"templates/{}\"\n", header);
  source += fmt::format("\nnamespace scanjit::kernel {{\n\n{}\n{}\n}}\n", operator_text, kernels);
  return {make_unit(std::move(source), variant), std::move(entries)};
}

}  // namespace scanjit::engine
