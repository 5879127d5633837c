// Prints the operator's types and functions, and puts them between the fixed parts in `text/`.
#include "engine/export/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "analysis/ir/print.hpp"
#include "analysis/ir/traverse.hpp"
#include "engine/codegen/writer.hpp"
#include "engine/core/convert.hpp"
#include "engine/export/operations.hpp"

namespace scanjit::engine {

std::span<const std::pair<std::string_view, std::string_view>> export_texts();

namespace {

using analysis::Monoid;
using analysis::Plan;
using ir::Role;

// A file of `text/`, with each `@KEY@` filled in.
std::string filled(std::string_view file, const std::map<std::string, std::string>& values) {
  std::string text(
      std::ranges::find(export_texts(), file, [](auto each) { return each.first; })->second);
  for (const auto& [key, value] : values) {
    const std::string blank = "@" + key + "@";
    for (auto at = text.find(blank); at != std::string::npos;
         at = text.find(blank, at + value.size())) {
      text.replace(at, blank.size(), value);
    }
  }
  return text;
}

bool is_identifier(std::string_view name) {
  constexpr std::string_view kAllowed =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return !name.empty() && name.front() > '9' &&
         name.find_first_not_of(kAllowed) == std::string_view::npos;
}

// Members keep the user's names, where those are plain and distinct.
template <class Fields>
Members plain_members(const Fields& fields) {
  Members members;
  std::set<std::string> taken;
  for (const auto& field : fields) {
    std::string name = field.name;
    if (!is_identifier(name)) name = identifier("v", members.size(), name);
    while (!taken.insert(name).second) name += fmt::format("_{}", members.size());
    members.push_back({std::move(name), field.type});
  }
  return members;
}

// The plan's one level as one monoid, which leaves the other state variables as they are.
Monoid joined(const Plan& plan, const ir::Tuple& state) {
  Monoid whole{.decode = state};
  for (const analysis::Stage& stage : plan.stages) {
    const auto* monoid = std::get_if<Monoid>(&stage.method);
    if (monoid == nullptr) continue;
    const auto moved = [&](const ir::Tuple& roots) {
      return ir::substitute(roots, [&](ir::Expr node) {
        if (!node->is(Role::Map) && !node->is(Role::Then)) return ir::Expr();
        const auto [role, index] = node->variable;
        return node->graph->variable(role, index + static_cast<int>(whole.fields.size()),
                                     node->type);
      });
    };
    const ir::Tuple decoded = moved(monoid->decode);
    for (std::size_t i = 0; i < decoded.size(); ++i) whole.decode[stage.variables[i]] = decoded[i];
    std::ranges::copy(monoid->encode, std::back_inserter(whole.encode));
    std::ranges::copy(moved(monoid->compose), std::back_inserter(whole.compose));
    std::ranges::copy(monoid->fields, std::back_inserter(whole.fields));
  }
  return whole;
}

class Exporter {
 public:
  explicit Exporter(const Plan& plan) : plan_(&plan), op_(&plan.op) {
    for (int index = 0; const analysis::Field& field : op_->state) {
      state_.push_back(op_->graph->variable(Role::State, index++, field.type));
    }
    monoid_ = joined(plan, state_);
    members_ = {{Role::State, plain_members(op_->state)},
                {Role::Column, plain_members(op_->columns)},
                {Role::Parameter, plain_members(op_->parameters)},
                {Role::Map, plain_members(monoid_.fields)}};
  }

  std::string header(std::string_view name) {
    write_types();
    function("State init", "", op_->init);
    function("Map encode", ", const State& state, const Row& row", monoid_.encode);
    function("Map compose", ", const Map& map, const Map& then", monoid_.compose);
    function("State decode", ", const Map& map, const State& state", monoid_.decode);
    function("Output emit", ", const State& state, const Row& row", op_->emit,
             op_->emit.size() > 1);
    const std::string functors = maps_suffice() ? filled("maps.txt", encode_blanks()) : with_rows();
    const std::string code = std::move(out_).text();
    return filled("preface.txt", {{"NAME", std::string(name)},
                                  {"ROWS", std::to_string(analysis::kMaxMapRows)},
                                  {"STAGES", stage_comments()}}) +
           fmt::format("namespace {0} {{\n\n{1}{2}{3}\n}}  // namespace {0}\n\n#undef {4}\n", name,
                       operations_for(code), code, functors, kAnywhere);
  }

 private:
  // Whether every row is a map, and a map all that an output needs.
  [[nodiscard]] bool maps_suffice() const {
    const auto has_monoid = [](const analysis::Stage& stage) {
      return std::holds_alternative<Monoid>(stage.method);
    };
    return !op_->first && std::ranges::all_of(plan_->stages, has_monoid) &&
           ir::variables_read(op_->emit, Role::Column).empty();
  }

  std::string with_rows() {
    ir::Tuple delayed = state_;
    for (const analysis::Stage& stage : plan_->stages) {
      if (!std::holds_alternative<analysis::Delay>(stage.method)) continue;
      for (const int variable : stage.variables) delayed[variable] = op_->step[variable];
    }
    function("State head", ", const Row& row", analysis::state_at_head(*op_));
    function("State step", ", const State& state, const Row& row", op_->step);
    function("State delay", ", const State& state, const Row& row", delayed);
    std::map<std::string, std::string> blanks = encode_blanks();
    blanks["LEAD"] = std::to_string(plan_->history + (op_->first ? 1 : 0));
    blanks["HISTORY"] = std::to_string(plan_->history);
    return filled("runs.txt", blanks);
  }

  // With no columns, a row is any integer: a counting iterator will do.
  [[nodiscard]] std::map<std::string, std::string> encode_blanks() const {
    std::vector<std::string> arguments;
    std::vector<std::string> names;
    for (const auto& [name, type] : members_of("c", op_->columns)) {
      arguments.push_back(fmt::format("{} {}", ir::spelling(type), name));
      names.push_back(name);
    }
    return {{"ARGUMENTS", names.empty() ? "int64_t" : fmt::to_string(fmt::join(arguments, ", "))},
            {"ROW", fmt::to_string(fmt::join(names, ", "))}};
  }

  [[nodiscard]] std::string stage_comments() const {
    std::string text = "// The stages:";
    for (const analysis::Stage& stage : plan_->stages) {
      const auto* monoid = std::get_if<Monoid>(&stage.method);
      if (monoid == nullptr) continue;
      using enum Monoid::Fidelity;
      text += fmt::format(
          "\n//   {}{}: {}; {}", members_.at(Role::State)[stage.variables.front()].name,
          stage.variables.size() > 1 ? ", ..." : "", monoid->family,
          monoid->fidelity == Exact     ? "the loop's bits on any data"
          : monoid->fidelity == Checked ? "the loop's bits, unless a map fails"
                                        : "rounds differently from the loop, and a map can fail");
    }
    return plan_->levels > 0 ? text : "// This operator has no maps, so none of that can happen.";
  }

  void record(std::string_view name, const Members& members,
              const std::vector<std::string>& endings = {}) {
    const auto body = [&] {
      for (std::size_t i = 0; i < members.size(); ++i) {
        out_.line(fmt::format("{} {}{}", ir::spelling(members[i].type), members[i].name,
                              endings.empty() ? ";" : endings[i]));
      }
    };
    out_.block(fmt::format("struct {}", name), body, ";");
    out_.line("");
  }

  void write_types() {
    std::vector<std::string> defaults;
    for (const analysis::Parameter& parameter : op_->parameters) {
      if (const std::optional<ir::Value> value = parameter.default_value) {
        const ir::Tuple constant{op_->graph->constant(*value)};
        defaults.push_back(" = " + ir::print(constant, ir::Dialect::Portable, {}).results[0] + ";");
      } else {
        defaults.emplace_back(";  // It has no default, so set it.");
      }
    }
    record("Parameters", members_[Role::Parameter], defaults);
    record("Row", members_[Role::Column]);
    record("State", members_[Role::State]);
    record("Map", members_[Role::Map]);
    if (op_->outputs.size() > 1) return record("Output", plain_members(op_->outputs));
    out_.line(fmt::format("using Output = {};\n", ir::spelling(op_->outputs.front().type)));
  }

  // An argument that the body does not read loses its name, which spares a warning.
  void function(std::string_view head, std::string_view rest, const ir::Tuple& results,
                bool returns_struct = true) {
    static const std::map<Role, std::string> kObjects = {{Role::State, "state"},
                                                         {Role::Column, "row"},
                                                         {Role::Parameter, "parameters"},
                                                         {Role::Map, "map"},
                                                         {Role::Then, "then"}};
    std::string arguments = fmt::format("const Parameters& parameters{}", rest);
    for (const auto& [role, object] : kObjects) {
      const std::size_t at = arguments.find(" " + object);
      if (at != std::string::npos && ir::variables_read(results, role).empty()) {
        arguments.erase(at, object.size() + 1);
      }
    }
    const ir::Printed printed =
        ir::print(results, ir::Dialect::Portable, [&](ir::Variable variable) {
          const Members& members =
              members_[variable.role == Role::Then ? Role::Map : variable.role];
          return kObjects.at(variable.role) + "." + members[variable.index].name;
        });
    out_.block(fmt::format("{} inline {}({})", kAnywhere, head, arguments), [&] {
      for (const std::string& statement : printed.statements) out_.line(statement);
      out_.line(returns_struct
                    ? fmt::format("return {{{}}};", fmt::join(printed.results, ",\n          "))
                    : fmt::format("return {};", printed.results.front()));
    });
    out_.line("");
  }

  const Plan* plan_;
  const analysis::Operator* op_;
  ir::Tuple state_;
  Monoid monoid_;
  std::map<Role, Members> members_;
  Writer out_;
};

[[noreturn]] void refuse_export(const Plan& plan, ir::Span place, const std::string& reason) {
  throw analysis::Refusal(
      {{.code = "export", .message = reason, .location = plan.op.source->locate(place)}});
}

}  // namespace

std::string export_header(Plan plan, std::string_view name) {
  if (plan.levels > 1 && plan.op.declared) {
    plan = analysis::declared_plan(plan.op);
  }
  const analysis::Operator& op = plan.op;
  if (!is_identifier(name)) refuse("name", "'{}' cannot be the name of a namespace", name);
  if (const analysis::Decline* obstacle = plan.obstacle()) {
    refuse_export(plan, obstacle->span, "an export needs a monoid, but " + obstacle->reason);
  }
  if (op.keep) {
    refuse_export(plan, op.keep->span,
                  "a scan's functors cannot drop rows; emit this as a flag in place of 'keep', and "
                  "filter by it with thrust::copy_if");
  }
  const auto later = std::ranges::find(plan.stages, 1, &analysis::Stage::level);
  if (later != plan.stages.end()) {
    const int variable = later->variables.front();
    refuse_export(
        plan, op.step[variable]->span,
        fmt::format("an export is one scan, but this operator needs {} in a row, because "
                    "`{}` reads the result of another; split it into operators, or define "
                    "'encode', 'compose' and 'decode' for the whole state",
                    plan.levels, op.state[variable].name));
  }
  return Exporter(plan).header(name);
}

}  // namespace scanjit::engine
