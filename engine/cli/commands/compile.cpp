// `scanjit compile`: fills the cache ahead of a run, and shows the generated code.
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/json.hpp"

namespace scanjit::cli {
namespace {

void compile_operator(const Operator& op, const std::string& architecture,
                      const CompileOptions& options) {
  // Before compiling, so that the source can be read even where it cannot be compiled.
  if (options.show == "source") print(op.scan.source(architecture));
  const Stats stats = op.scan.prepare_for(architecture);
  if (options.show == "ptx") print(op.scan.ptx(architecture));

  const std::string label = op.entry.name.empty() ? "" : op.entry.name + ": ";
  if (options.stats) {
    // The module is for any GPU of the architecture, which this machine need not have.
    print_aside(stats_json(op, stats, architecture == "cpu" ? "cpu" : "cuda", 0));
  } else if (stats.cache == CacheResult::Miss) {
    print_aside(
        fmt::format("{}Compiled for {} in {:.0f} ms.", label, architecture, stats.compile_ms));
  } else {
    print_aside(fmt::format("{}Already in the cache for {}.", label, architecture));
  }
}

}  // namespace

void compile(const CompileOptions& options) {
  const std::string architecture =
      options.architecture ? *options.architecture : preferred_device().architecture;
  if (options.show == "ptx" && architecture == "cpu") {
    throw BadUsage("PTX is for a GPU; name one, as in --arch sm_90");
  }
  for (const Operator& op : load_operators(Engine(), read_entries(options.op), options.op)) {
    print_warnings(op);
    within(op.entry, [&] { compile_operator(op, architecture, options); });
  }
}

}  // namespace scanjit::cli
