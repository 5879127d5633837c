// Finding, flattening and naming parameters.
#include "analysis/frontend/parameters.hpp"

#include <llvm/ADT/MapVector.h>

#include <set>
#include <string>

#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

using Globals = llvm::MapVector<const clang::VarDecl*, std::string>;

bool is_parameter(const clang::VarDecl& global) {
  const clang::QualType type = global.getType();
  if (global.isTemplated() || global.getName().empty() ||
      llvm::isa<clang::VarTemplateSpecializationDecl>(global)) {
    return false;
  }
  return global.getAnyInitializer() == nullptr ||
         !(type.isConstant(global.getASTContext()) || type->isReferenceType());
}

// An enclosing namespace or struct prefixes a name, as a field's struct does.
void collect(const clang::DeclContext& scope, const std::string& prefix, Globals& globals) {
  for (const clang::Decl* decl : scope.decls()) {
    if (const auto* global = llvm::dyn_cast<clang::VarDecl>(decl)) {
      if (!is_parameter(*global)) continue;
      globals.insert({global->getCanonicalDecl(), prefix + global->getNameAsString()});
    } else if (llvm::isa<clang::NamespaceDecl, clang::RecordDecl, clang::LinkageSpecDecl>(decl)) {
      const auto* named = llvm::dyn_cast<clang::NamedDecl>(decl);
      const std::string name = named != nullptr ? named->getName().str() : "";
      collect(*llvm::cast<clang::DeclContext>(decl), name.empty() ? prefix : prefix + name + "_",
              globals);
    }
  }
}

}  // namespace

std::vector<Parameter> define_parameters(const clang::DeclContext& scope, Workspace& workspace,
                                         Layout& layout, Executor& executor) {
  Globals globals;
  collect(scope, "", globals);

  std::vector<Parameter> parameters;
  std::set<std::string> names;
  for (const auto& [global, name] : globals) {
    workspace.move_to(span_of(*global));
    const clang::QualType type = global->getMostRecentDecl()->getType();
    const std::vector<Leaf> leaves = layout.leaves(type, name);
    const bool has_default = global->getAnyInitializer() != nullptr;
    ir::Tuple cells = has_default ? executor.initial_value(*global) : layout.zeros(type);
    for (const auto& [field, offset] : leaves) {
      if (!names.insert(field.name).second) {
        workspace.refuse(
            "duplicate-name",
            fmt::format("two parameters are both called '{}'; rename one", field.name));
      }
      const auto index = static_cast<int>(parameters.size());
      parameters.push_back({.name = field.name, .type = field.type});
      if (has_default) parameters.back().default_value = cells[offset]->value;
      cells[offset] = workspace.graph().variable(ir::Role::Parameter, index, field.type);
    }
    executor.define(*global, std::move(cells));
  }
  return parameters;
}

}  // namespace scanjit::analysis::frontend
