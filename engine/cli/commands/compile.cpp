// `scanjit compile`: fills the cache ahead of a run, and shows the generated code.
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/io/file.hpp"
#include "engine/cli/json.hpp"

namespace scanjit::cli {

void compile(const CompileOptions& options) {
  const std::string architecture =
      options.architecture ? *options.architecture : preferred_device().architecture;
  if (options.show == "ptx" && architecture == "cpu") {
    throw BadUsage("PTX is for a GPU; name one, as in --arch sm_90");
  }
  const Scan scan = load_operator(Engine(), options.op).scan;
  print_warnings(scan.analysis());

  // Before compiling, so that the source can be read even where it cannot be compiled.
  if (options.show == "source") print(scan.source(architecture));
  const Stats stats = scan.prepare_for(architecture);
  if (options.show == "ptx") print(scan.ptx(architecture));

  if (options.stats) {
    print_aside(stats_json(stats, scan.analysis().analysis_ms, 0));
  } else if (stats.cache == CacheResult::Miss) {
    print_aside(fmt::format("Compiled for {} in {:.0f} ms.", architecture, stats.compile_ms));
  } else {
    print_aside(fmt::format("Already in the cache for {}.", architecture));
  }
}

}  // namespace scanjit::cli
