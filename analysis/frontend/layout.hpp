// How C++ types flatten into cells, and what those cells are called.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/frontend/clang.hpp"
#include "analysis/frontend/parse.hpp"
#include "analysis/frontend/workspace.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

/// A scalar inside an object.
struct Leaf {
  Field field{};
  std::size_t offset = 0;
};

inline bool is_compound(clang::QualType type) {
  return type->isRecordType() || type->isArrayType();
}

/// A scalar or a reference takes one cell, and a struct its bases and then its fields. Every
/// function refuses a type that is outside the language.
class Layout {
 public:
  Layout(Workspace& workspace, Parsed& parsed)
      : workspace_(&workspace), parsed_(&parsed), context_(&parsed.context()) {}

  [[nodiscard]] ir::Type scalar(clang::QualType type) const;
  /// The cells of a new object. There is at least one, so that array elements differ in address.
  const ir::Tuple& zeros(clang::QualType type);
  std::size_t size(clang::QualType type) { return zeros(type).size(); }

  std::size_t offset(const clang::FieldDecl& field);
  std::size_t offset(const clang::CXXRecordDecl& derived, clang::QualType base);

  /// The scalars of a column or a parameter: `name`, `name_field`, `name_0`.
  std::vector<Leaf> leaves(clang::QualType type, const std::string& name);
  /// The scalars of a state or an output: a struct's fields by their own names, or else `out`.
  std::vector<Leaf> result_leaves(clang::QualType type);

  /// The type as the user would write it.
  [[nodiscard]] std::string spell(clang::QualType type) const;

 private:
  ir::Tuple lay_out(const clang::CXXRecordDecl& record);
  void append(ir::Tuple& cells, clang::QualType type, std::size_t count = 1);
  void collect(clang::QualType type, const std::string& name, std::size_t offset,
               std::vector<Leaf>& leaves);

  Workspace* workspace_;
  Parsed* parsed_;
  const clang::ASTContext* context_;
  std::unordered_map<const clang::Type*, ir::Tuple> zeros_;
  std::unordered_map<const clang::FieldDecl*, std::size_t> offsets_;
};

}  // namespace scanjit::analysis::frontend
