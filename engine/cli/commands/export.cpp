// `scanjit export`: prints the operator's monoid as a header for Thrust and CUB.
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"

namespace scanjit::cli {

void export_header(const ExportOptions& options) {
  const Operator op = load_operator(Engine(), options.op);
  print_warnings(op);
  within(op.entry, [&] { print(op.scan.export_header(options.name, op.entry.parameters)); });
}

}  // namespace scanjit::cli
