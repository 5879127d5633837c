// Prints a stage's monoid as the three functions that a person would have written.
#include "analysis/plan/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "analysis/ir/print.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kLineWidth = 100;

std::string declaration(Type type, std::string_view name) {
  return fmt::format("{} {}", spelling(type), name);
}

// `head { lines }`, on one line if there is one and it fits.
std::string block(std::string_view head, const std::vector<std::string>& lines) {
  std::string line = fmt::format("{} {{ {} }}", head, fmt::join(lines, " "));
  if (lines.size() <= 1 && line.size() <= kLineWidth) return line;
  return fmt::format("{} {{\n  {}\n}}", head, fmt::join(lines, "\n  "));
}

std::string braced(const std::vector<std::string>& values) {
  std::string line = fmt::format("{{{}}}", fmt::join(values, ", "));
  constexpr std::string_view kIndent = "          ";  // Under the first value of `  return {`.
  if (kIndent.size() + line.size() <= kLineWidth) return line;
  return fmt::format("{{{}}}", fmt::join(values, fmt::format(",\n{}", kIndent)));
}

class MonoidPrinter {
 public:
  MonoidPrinter(const Operator& op, const Monoid& monoid) : op_(&op), monoid_(&monoid) {}

  [[nodiscard]] std::string map() const {
    std::vector<std::string> members;
    for (const auto& [name, type] : monoid_->fields) members.push_back(declaration(type, name));
    std::string line = fmt::format("struct Map {{ {}; }};", fmt::join(members, "; "));
    if (!members.empty() && line.size() <= kLineWidth) return line;
    for (std::string& member : members) member += ';';
    return block("struct Map", members) + ';';
  }

  [[nodiscard]] std::string encode() const {
    std::vector<std::string> arguments;
    for (const int index : variables_read(monoid_->encode, Role::Column)) {
      arguments.push_back(declaration(op_->columns[index].type, op_->columns[index].name));
    }
    for (const int index : variables_read(monoid_->encode, Role::State)) {
      arguments.push_back(declaration(op_->state[index].type, state_name(index)));
    }
    return function(fmt::format("Map encode({})", fmt::join(arguments, ", ")), monoid_->encode, "",
                    true);
  }

  [[nodiscard]] std::string compose() const {
    return function("Map compose(Map first, Map then)", monoid_->compose, "first", true);
  }

  [[nodiscard]] std::string decode(const std::vector<int>& variables) const {
    std::vector<std::string> arguments = {"Map map"};
    for (const int index : variables) {
      arguments.push_back(declaration(op_->state[index].type, state_name(index)));
    }
    const bool several = variables.size() > 1;
    const std::string_view result = several ? "State" : spelling(monoid_->decode.front()->type);
    return function(fmt::format("{} decode({})", result, fmt::join(arguments, ", ")),
                    monoid_->decode, "map", several);
  }

 private:
  // A struct's field may share its name with a column or a parameter.
  [[nodiscard]] std::string state_name(int index) const {
    const std::string& name =
        op_->state_argument.empty() ? op_->state[index].name : op_->state_argument;
    const bool taken = std::ranges::count(op_->columns, name, &Field::name) > 0 ||
                       std::ranges::count(op_->parameters, name, &Parameter::name) > 0;
    return taken ? "old_" + name : name;
  }

  [[nodiscard]] std::string function(std::string_view head, const Tuple& results,
                                     std::string_view map_name, bool returns_struct) const {
    Printed printed = print(results, Dialect::Readable, [&](Variable variable) {
      switch (variable.role) {
        case Role::State: return state_name(variable.index);
        case Role::Column: return op_->columns[variable.index].name;
        case Role::Parameter: return op_->parameters[variable.index].name;
        default:
          return fmt::format("{}.{}", variable.role == Role::Then ? "then" : map_name,
                             monoid_->fields[variable.index].name);
      }
    });
    printed.statements.push_back(fmt::format(
        "return {};", returns_struct ? braced(printed.results) : printed.results.front()));
    return block(head, printed.statements);
  }

  const Operator* op_;
  const Monoid* monoid_;
};

}  // namespace

StageDescription describe(const Plan& plan, const Stage& stage) {
  if (const auto* delay = std::get_if<Delay>(&stage.method)) {
    return {"delay", delay->rows == 1 ? std::string("follows from the last row")
                                      : fmt::format("follows from the last {} rows", delay->rows)};
  }
  if (std::holds_alternative<Clock>(stage.method))
    return {"clock", "follows from the row's number"};
  if (const auto* decline = std::get_if<Decline>(&stage.method)) return {"none", decline->reason};
  if (std::holds_alternative<Guess>(stage.method)) return {"guess", "checked at every seam"};
  const auto* monoid = std::get_if<Monoid>(&stage.method);
  if (monoid == nullptr) return {"unread", "never read by the step, so never carried"};

  const MonoidPrinter printer(plan.op, *monoid);
  return {.family = monoid->family,
          .summary = monoid->algebra,
          .map = printer.map(),
          .encode = printer.encode(),
          .compose = printer.compose(),
          .decode = printer.decode(stage.variables)};
}

}  // namespace scanjit::analysis
