// The signatures that an operator's functions may have, and the names that they give its scalars.
#include "analysis/frontend/assemble.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "analysis/frontend/differences.hpp"
#include "analysis/frontend/executor.hpp"
#include "analysis/frontend/functions.hpp"
#include "analysis/frontend/parameters.hpp"
#include "analysis/frontend/parse.hpp"
#include "analysis/frontend/spans.hpp"
#include "analysis/frontend/start.hpp"
#include "analysis/frontend/zero_start.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis::frontend {
namespace {

using clang::FunctionDecl;
using clang::QualType;

QualType value_type(QualType type) { return type.getNonReferenceType().getUnqualifiedType(); }

bool may_write(const clang::ParmVarDecl& parameter) {
  const QualType type = parameter.getType();
  return type->isLValueReferenceType() &&
         !type.getNonReferenceType().isConstant(parameter.getASTContext());
}

ir::Tuple gather(const ir::Tuple& cells, const std::vector<Leaf>& leaves) {
  ir::Tuple values;
  for (const Leaf& leaf : leaves) values.push_back(cells[leaf.offset]);
  return values;
}

class Assembler {
 public:
  Assembler(Parsed& parsed, Workspace& workspace)
      : parsed_(parsed),
        workspace_(workspace),
        layout_(workspace, parsed),
        functions_(parsed, workspace),
        executor_(workspace, parsed.context(), layout_) {
    workspace.op = &op_;
  }

  Operator assemble(std::string_view step_name, const LowerOptions& options) {
    const FunctionDecl* step = find(step_name);
    if (step == nullptr) {
      workspace_.refuse("no-step",
                        "the operator has no 'step'; define one such as "
                        "'float step(float sum, float x) { return sum + x; }'");
    }
    op_.parameters = define_parameters(parsed_.scope(), workspace_, layout_, executor_);
    lower_step(*step);
    lower_associativity();
    lower_start(*step, options);
    lower_emit();
    lower_keep();
    lower_monoid();
    warn_of_wrapping_differences(op_, workspace_);
    op_.warnings = workspace_.take_warnings();
    return std::move(op_);
  }

 private:
  [[noreturn]] void refuse(const clang::Decl& culprit, std::string code, std::string message) {
    workspace_.move_to(span_of(culprit));
    workspace_.refuse(std::move(code), std::move(message));
  }

  const FunctionDecl* find(std::string_view name) { return functions_.find(name); }

  std::vector<Field> fields_of(const std::vector<Leaf>& leaves, std::string_view what,
                               std::size_t most = kMaxScalars) {
    std::vector<Field> fields;
    std::set<std::string_view> names;
    for (const Leaf& leaf : leaves) {
      if (!names.insert(leaf.field.name).second) {
        workspace_.refuse("duplicate-name", fmt::format("two scalars of the {} are both called "
                                                        "'{}'; rename a field",
                                                        what, leaf.field.name));
      }
      fields.push_back(leaf.field);
    }
    if (fields.empty() || fields.size() > most) {
      workspace_.refuse(fields.empty() ? "signature" : "too-large",
                        fmt::format("the {} has {} scalars; it must have from 1 to {}", what,
                                    fields.size(), most));
    }
    return fields;
  }

  ir::Expr column(const Field& field) {
    auto found = std::ranges::find(op_.columns, field.name, &Field::name);
    if (found == op_.columns.end()) found = op_.columns.insert(found, field);
    if (found->type != field.type) {
      workspace_.refuse("column-type",
                        fmt::format("the column '{}' is {} here but {} elsewhere; give it one type",
                                    field.name, spelling(field.type), spelling(found->type)));
    }
    if (op_.columns.size() > kMaxColumns) {
      workspace_.refuse("too-large",
                        fmt::format("an operator may read at most {} columns", kMaxColumns));
    }
    const auto index = static_cast<int>(found - op_.columns.begin());
    return workspace_.graph().variable(ir::Role::Column, index, field.type);
  }

  // A parameter with no name cannot be read, so it is no column.
  std::vector<ir::Tuple> read_columns(llvm::ArrayRef<clang::ParmVarDecl*> parameters) {
    std::vector<ir::Tuple> arguments;
    for (const clang::ParmVarDecl* parameter : parameters) {
      workspace_.move_to(span_of(*parameter));
      const QualType type = value_type(parameter->getType());
      ir::Tuple& cells = arguments.emplace_back(layout_.zeros(type));
      if (parameter->getName().empty()) continue;
      if (may_write(*parameter)) {
        workspace_.refuse("signature", "a column is read-only; take it by value or by 'const&'");
      }
      for (const Leaf& leaf : layout_.leaves(type, parameter->getNameAsString())) {
        if (!names_in_use_.emplace(parameter->getDeclContext(), leaf.field.name).second) {
          workspace_.refuse("duplicate-name", fmt::format("two columns are both called '{}'; "
                                                          "rename one",
                                                          leaf.field.name));
        }
        cells[leaf.offset] = column(leaf.field);
      }
    }
    return arguments;
  }

  ir::Tuple variables(ir::Role role, QualType type, const std::vector<Leaf>& leaves) {
    ir::Tuple cells = layout_.zeros(type);
    for (int index = 0; const Leaf& leaf : leaves) {
      cells[leaf.offset] = workspace_.graph().variable(role, index++, leaf.field.type);
    }
    return cells;
  }

  // Converts as an assignment would, where that needs no code of the user's.
  ir::Tuple as_type(ir::Tuple cells, QualType from, QualType to, const clang::Decl& culprit) {
    if (parsed_.context().hasSameUnqualifiedType(from, to)) return cells;
    if (from->isBuiltinType() && to->isBuiltinType() && !from->isVoidType()) {
      return {convert(cells.front(), layout_.scalar(to))};
    }
    refuse(culprit, "signature",
           fmt::format("'{}' does not convert to '{}'; use the state's type, '{}'",
                       layout_.spell(from), layout_.spell(to), layout_.spell(state_type_)));
  }

  std::vector<ir::Tuple> state_and_columns(const FunctionDecl& function) {
    const clang::ParmVarDecl& state = *function.getParamDecl(0);
    std::vector<ir::Tuple> arguments = read_columns(function.parameters().drop_front());
    arguments.insert(arguments.begin(),
                     as_type(state_cells_, state_type_, value_type(state.getType()), state));
    return arguments;
  }

  ir::Tuple run(const FunctionDecl& function, std::span<ir::Tuple> arguments) {
    workspace_.move_to(span_of(function));
    return executor_.run(function, arguments, functions_.closure_of(function));
  }

  ir::Tuple run_for_state(const FunctionDecl& function, std::vector<ir::Tuple> arguments) {
    const QualType type = value_type(function.getReturnType());
    return gather(as_type(run(function, arguments), type, state_type_, function), state_leaves_);
  }

  void lower_step(const FunctionDecl& step) {
    if (step.param_empty()) refuse(step, "signature", "'step' must take the state first");
    const clang::ParmVarDecl& state = *step.getParamDecl(0);
    workspace_.move_to(span_of(state));
    state_type_ = value_type(state.getType());
    state_leaves_ = layout_.result_leaves(state_type_);
    op_.state = fields_of(state_leaves_, "state", kMaxScalars + kMaxElements);
    if (op_.is_large()) workspace_.allow_for_elements(op_.state.size());
    if (!is_compound(state_type_)) op_.state_argument = state.getNameAsString();
    state_cells_ = variables(ir::Role::State, state_type_, state_leaves_);

    std::vector<ir::Tuple> arguments = state_and_columns(step);
    if (!step.getReturnType()->isVoidType()) {
      op_.step = run_for_state(step, std::move(arguments));
    } else if (may_write(state)) {
      run(step, arguments);
      op_.step = gather(arguments.front(), state_leaves_);
    } else {
      refuse(step, "signature",
             "'step' changes nothing; return the state, or take it by reference");
    }
  }

  void lower_start(const FunctionDecl& step, const LowerOptions& options) {
    const bool from_source = std::holds_alternative<std::monostate>(options.start);
    const FunctionDecl* init = from_source ? find("init") : nullptr;
    const FunctionDecl* first = from_source ? find("first") : nullptr;
    workspace_.move_to(span_of(*step.getParamDecl(0)));
    if (init == nullptr) {
      const clang::Expr& braces =
          parsed_.empty_braces(state_type_, step.getParamDecl(0)->getLocation());
      op_.init = gather(executor_.create(braces), state_leaves_);
      const auto is_zero = [](ir::Expr e) { return e->is_constant() && e->value.bits == 0; };
      op_.start = std::ranges::all_of(op_.init, is_zero)
                      ? "from zero"
                      : fmt::format("from {}{{}}", layout_.spell(state_type_));
    } else if (init->param_empty()) {
      op_.init = run_for_state(*init, {});
      op_.start = "from init()";
    } else {
      refuse(*init, "signature", "'init' takes no arguments; to start from a row, define 'first'");
    }

    if (first != nullptr) {
      op_.first = run_for_state(*first, read_columns(first->parameters()));
      op_.start = "with first() on the first row";
    } else if (const auto* value = std::get_if<ir::Value>(&options.start)) {
      start_from_value(op_, *value, workspace_);
    } else if (!from_source) {
      start_from_first_row(op_, std::get<StartFromFirstRow>(options.start).column, workspace_);
    } else if (init == nullptr && !op_.is_large() && state_type_.isTrivialType(parsed_.context())) {
      workspace_.move_to(span_of(step));
      warn_if_zero_misleads(op_, workspace_);
    }
  }

  void lower_emit() {
    const FunctionDecl* emit = find("emit");
    if (emit == nullptr) {
      if (op_.is_large()) {
        workspace_.refuse(
            "too-large",
            fmt::format("the state has {} scalars, and the output may have {}; define 'emit'",
                        op_.state.size(), kMaxScalars));
      }
      op_.outputs = op_.state;
      op_.emit = gather(state_cells_, state_leaves_);
      return;
    }
    if (emit->param_empty() || may_write(*emit->getParamDecl(0)) ||
        emit->getReturnType()->isVoidType()) {
      refuse(*emit, "signature",
             "'emit' must take the state first, by value or by 'const&', and return the output");
    }
    workspace_.move_to(span_of(*emit));
    const std::vector<Leaf> leaves = layout_.result_leaves(value_type(emit->getReturnType()));
    op_.outputs = fields_of(leaves, "output");
    std::vector<ir::Tuple> arguments = state_and_columns(*emit);
    op_.emit = gather(run(*emit, arguments), leaves);
  }

  void lower_keep() {
    const FunctionDecl* keep = find("keep");
    if (keep == nullptr) return;
    if (keep->param_empty() || may_write(*keep->getParamDecl(0)) ||
        !value_type(keep->getReturnType())->isBooleanType()) {
      refuse(*keep, "signature",
             "'keep' must take the state first, by value or by 'const&', and return bool");
    }
    std::vector<ir::Tuple> arguments = state_and_columns(*keep);
    op_.keep = run(*keep, arguments).front();
  }

  // The operator's only columns so far are those of its step.
  void lower_associativity() {
    const clang::VarDecl* claim = functions_.find_flag("associative");
    if (claim == nullptr || !executor_.initial_value(*claim).front()->value.get<bool>()) return;
    if (!std::ranges::equal(op_.state, op_.columns, {}, &Field::type, &Field::type)) {
      refuse(*claim, "signature",
             "only 'T step(T a, T b)' can be associative; for a step of other types, define "
             "'encode', 'compose' and 'decode'");
    }
    workspace_.move_to(span_of(*claim));
    const auto all = [&](ir::Role role) {
      return gather(variables(role, state_type_, state_leaves_), state_leaves_);
    };
    const auto step_over = [&](ir::Role state, ir::Role row) {
      return ir::substitute(ir::substitute(op_.step, ir::Role::State, all(state)), ir::Role::Column,
                            all(row));
    };
    op_.declared = {.is_step = true,
                    .fields = op_.state,
                    .encode = all(ir::Role::Column),
                    .compose = step_over(ir::Role::Map, ir::Role::Then),
                    .decode = step_over(ir::Role::State, ir::Role::Map),
                    .span = span_of(*claim)};
  }

  // Fewer than all three are helpers that happen to have these names.
  void lower_monoid() {
    if (!functions_.has("encode") || !functions_.has("compose") || !functions_.has("decode"))
      return;
    const FunctionDecl& encode = *find("encode");
    const FunctionDecl& compose = *find("compose");
    const FunctionDecl& decode = *find("decode");
    const QualType map = value_type(encode.getReturnType());
    const auto require = [&](const FunctionDecl& function, QualType other, const char* form) {
      const auto is = [&](QualType type, QualType expected) {
        return parsed_.context().hasSameUnqualifiedType(value_type(type), expected);
      };
      if (function.param_size() != 2 || !is(function.getParamDecl(0)->getType(), map) ||
          !is(function.getParamDecl(1)->getType(), other) || !is(function.getReturnType(), other)) {
        refuse(function, "signature",
               fmt::format("this must be '{}', where Map is what 'encode' returns", form));
      }
    };
    require(compose, map, "Map compose(Map first, Map then)");
    require(decode, state_type_, "State decode(Map map, State state)");

    workspace_.move_to(span_of(encode));
    const std::vector<Leaf> leaves = layout_.result_leaves(map);
    const auto map_from = [&](const FunctionDecl& function, std::vector<ir::Tuple> arguments) {
      return gather(run(function, arguments), leaves);
    };
    Declared declared{.fields = fields_of(leaves, "map"), .span = span_of(compose)};
    const ir::Tuple first = variables(ir::Role::Map, map, leaves);
    declared.encode = map_from(encode, read_columns(encode.parameters()));
    declared.compose = map_from(compose, {first, variables(ir::Role::Then, map, leaves)});
    declared.decode = run_for_state(decode, {first, state_cells_});
    op_.declared = std::move(declared);
  }

  Parsed& parsed_;
  Workspace& workspace_;
  Layout layout_;
  Functions functions_;
  Executor executor_;

  Operator op_;
  QualType state_type_;
  std::vector<Leaf> state_leaves_;
  ir::Tuple state_cells_;
  std::set<std::pair<const clang::DeclContext*, std::string>> names_in_use_;
};

Operator assemble_any(const std::vector<Reading>& readings, Source& source, Workspace& workspace,
                      const LowerOptions& options) {
  std::optional<Parsed> parsed;
  for (auto reading = readings.begin(); !parsed; ++reading) {
    try {
      parsed.emplace(source, *reading);
    } catch (const Refusal& refusal) {
      if (reading + 1 == readings.end() || refusal.diagnostics().front().code != "syntax") throw;
    }
  }
  return Assembler(*parsed, workspace).assemble(readings.front().step, options);
}

}  // namespace

Operator assemble(Source& source, Workspace& workspace, const LowerOptions& options) {
  std::vector<Reading> readings = readings_of(source.text, options);
  Operator op = assemble_any(readings, source, workspace, options);
  if (!workspace.has_negative_minimum) return op;
  for (Reading& reading : readings) reading.macros = "#define __SIGNED_MINIMA\n";
  return assemble_any(readings, source, workspace, options);
}

}  // namespace scanjit::analysis::frontend
