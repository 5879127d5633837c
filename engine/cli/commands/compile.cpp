// `scanjit compile`: fills the cache ahead of a run, and shows the generated code.
#include <algorithm>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"
#include "engine/cli/continuation.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/json.hpp"

namespace scanjit::cli {
namespace {

TableOutline outline_of(const Table& table) {
  TableOutline outline{.shape = table.shape};
  for (const SharedSeries& column : table.columns) {
    if (const Array* stored = column->array())
      outline.columns.push_back({column->name(), stored->type()});
  }
  return outline;
}

/// That of the device which `run` would take, if this machine has it.
std::string architecture_for(const ConfigEntry& entry) {
  if (entry.device == Device::cpu()) return "cpu";
  const std::vector<DeviceInfo> devices = inspect_machine().devices;
  const auto named = std::ranges::find_if(
      devices, [&](const DeviceInfo& each) { return each.device == entry.device; });
  return named != devices.end() ? named->architecture : preferred_device().architecture;
}

void compile_operator(const Operator& op, const TableOutline& table,
                      const CompileOptions& options) {
  const std::string architecture =
      options.architecture ? *options.architecture : architecture_for(op.entry);
  const bool is_gpu = architecture.starts_with("sm_");
  // Before compiling, so that the source can be read even where it cannot be compiled.
  if (options.show == "source") print(op.scan.source(architecture));
  const Stats stats = warm_entry(op.scan, op.entry, architecture, table);
  warm_continuation(op, is_gpu ? "cpu" : architecture, table);
  if (options.show == "ptx") print(op.scan.ptx(architecture));

  const std::string label = op.entry.name.empty() ? "" : op.entry.name + ": ";
  if (stats.cache == CacheResult::Miss) {
    if (const std::string problem = Engine().cache_info().problem; !problem.empty())
      print_aside(fmt::format("{}warning: the cache keeps nothing: {}", label, problem));
  }
  if (options.stats) {
    // The module is for any GPU of the architecture, which this machine need not have.
    print_aside(stats_json(op, stats, is_gpu ? "cuda" : "cpu", 0));
  } else if (stats.cache == CacheResult::Miss) {
    print_aside(
        fmt::format("{}Compiled for {} in {:.0f} ms.", label, architecture, stats.compile_ms));
  } else {
    print_aside(fmt::format("{}Already in the cache for {}.", label, architecture));
  }
}

}  // namespace

void compile(const CompileOptions& options) {
  if (options.show == "ptx" &&
      !(options.architecture ? *options.architecture : preferred_device().architecture)
           .starts_with("sm_"))
    throw BadUsage("PTX is for a GPU; name one, as in --arch sm_90");
  const Job job = load_job(options.job);
  const TableOutline table =
      options.job.input ? outline_of(input_table(job, options.job)) : TableOutline{};
  for (const Operator& op : job.operators)
    within(op.entry, [&] { compile_operator(op, table, options); });
}

}  // namespace scanjit::cli
