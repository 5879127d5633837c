// Finding the functions and the flag whose names have a meaning in an operator.
#pragma once

#include <string_view>
#include <unordered_map>

#include "analysis/frontend/parse.hpp"
#include "analysis/frontend/workspace.hpp"

namespace scanjit::analysis::frontend {

/// A variable that holds a lambda counts as a function. Anything else that could not be called,
/// such as a parameter named `keep`, is passed over.
class Functions {
 public:
  Functions(Parsed& parsed, Workspace& workspace) : parsed_(&parsed), workspace_(&workspace) {}

  bool has(std::string_view name);
  /// The definition, or null. Refuses templates and overloads.
  const clang::FunctionDecl* find(std::string_view name);
  /// The variable that holds a function that was found, or null if it is no lambda.
  const clang::VarDecl* closure_of(const clang::FunctionDecl& function) {
    return closures_[&function];
  }

  /// A constant of type `bool`, or null.
  const clang::VarDecl* find_flag(std::string_view name);

 private:
  Parsed* parsed_;
  Workspace* workspace_;
  std::unordered_map<const clang::FunctionDecl*, const clang::VarDecl*> closures_;
};

}  // namespace scanjit::analysis::frontend
