// `scanjit explain`: shows what was derived from an operator.
#include "scanjit/explain.hpp"

#include <fmt/format.h>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"
#include "engine/cli/json.hpp"

namespace scanjit::cli {
namespace {

std::string describe(const Operator& op, const ExplainOptions& options) {
  std::string text = to_string(located_analysis(op), {.strategy = op.entry.options.strategy,
                                                      .exact = op.entry.options.exact,
                                                      .maps = options.maps,
                                                      .maps_option = "--maps"});
  if (op.entry.window) text += fmt::format("\n{}\n", op.scan.window_method());
  if (options.gradient)
    text +=
        fmt::format("\n{}\n", op.entry.window ? "A window has no gradient." : op.scan.adjoint());
  return text;
}

}  // namespace

void explain(const ExplainOptions& options) {
  const std::vector<Operator> operators =
      load_operators(Engine(), read_entries(options.op), options.op);
  if (!is_whole_config(options.op)) {
    return print(options.json ? analysis_json(operators.front()) + '\n'
                              : describe(operators.front(), options));
  }
  if (options.json) return print(config_json(operators) + '\n');
  for (const Operator& op : operators) {
    print(fmt::format("{}Entry       {}\n{}", &op == &operators.front() ? "" : "\n", op.entry.name,
                      describe(op, options)));
  }
}

}  // namespace scanjit::cli
