// From Clang's source locations to byte ranges of the operator's text.
#pragma once

#include "analysis/frontend/clang.hpp"
#include "analysis/ir/graph.hpp"

namespace scanjit::analysis::frontend {

/// A macro's tokens count as the place where it is expanded. Empty outside the operator's text.
inline ir::Span span_of(clang::SourceRange range, const clang::SourceManager& sources,
                        const clang::LangOptions& language) {
  if (range.isInvalid()) return {};
  const clang::CharSourceRange expanded = sources.getExpansionRange(range);
  const auto [file, begin] = sources.getDecomposedLoc(expanded.getBegin());
  if (file != sources.getMainFileID()) return {};
  const unsigned end = sources.getFileOffset(expanded.getEnd()) +
                       clang::Lexer::MeasureTokenLength(expanded.getEnd(), sources, language);
  return {begin, end > begin ? end - begin : 1};
}

/// The declaration's name.
inline ir::Span span_of(const clang::Decl& decl) {
  const clang::ASTContext& context = decl.getASTContext();
  return span_of(decl.getLocation(), context.getSourceManager(), context.getLangOpts());
}

/// Whether the operator declares this, rather than the prelude.
inline bool is_users(const clang::Decl& decl) {
  const clang::SourceManager& sources = decl.getASTContext().getSourceManager();
  return sources.isWrittenInMainFile(sources.getExpansionLoc(decl.getLocation()));
}

}  // namespace scanjit::analysis::frontend
