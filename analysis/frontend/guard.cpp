// The preprocessor's callbacks, which see each directive and token before the parser does.
#include "analysis/frontend/guard.hpp"

#include <clang/Lex/Preprocessor.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/frontend/deadline.hpp"
#include "analysis/frontend/limits.hpp"
#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

bool is_built_in(llvm::StringRef header) {
  static constexpr auto kHeaders = std::to_array<std::string_view>(
      {"algorithm", "array",           "bit",      "cfloat",           "climits",
       "cmath",     "complex",         "concepts", "cstddef",          "cstdint",
       "cstdlib",   "cuda/functional", "float.h",  "initializer_list", "limits",
       "limits.h",  "math.h",          "numbers",  "numeric",          "stdbool.h",
       "stddef.h",  "stdint.h",        "stdlib.h", "type_traits",      "utility"});
  header.consume_front("cuda/std/");
  return std::ranges::count(kHeaders, std::string_view(header)) != 0;
}

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

// Bounds the depth of the AST from its tokens, before Clang recurses that far. Watching the stack
// would not do: member functions are parsed from stored tokens, and `a + b + ...` without
// recursion.
class DepthEstimate {
 public:
  /// False once the operator is too deep.
  bool admit(const clang::Token& token) {
    namespace tok = clang::tok;
    Level& level = levels_.back();
    const bool is_word = !token.isAnnotation() && token.getIdentifierInfo() != nullptr;
    const bool starts_anew = previous_ == tok::semi || (previous_ == tok::r_brace && is_word) ||
                             (previous_ == tok::comma && level.is_list);
    if (starts_anew && token.isNot(tok::kw_else)) operators_ = level.operators_before;
    const bool may_open_list =
        llvm::is_contained({tok::equal, tok::identifier, tok::r_square, tok::greater, tok::comma,
                            tok::l_paren, tok::kw_return},
                           previous_) ||
        (previous_ == tok::l_brace && level.is_list);
    previous_ = token.getKind();

    if (token.isOneOf(tok::r_brace, tok::r_paren, tok::r_square)) {
      if (level.braced) operators_ = level.operators_before;
      if (levels_.size() > 1) levels_.pop_back();
    } else if (!token.isLiteral() && token.isNot(tok::identifier)) {
      ++operators_;
      if (token.isOneOf(tok::l_brace, tok::l_paren, tok::l_square)) {
        const bool braced = token.is(tok::l_brace);
        levels_.push_back({operators_, braced, braced && may_open_list});
      }
    }
    return operators_ <= kMaxStatementOperators && levels_.size() <= kMaxNesting + kOuterLevels;
  }

 private:
  struct Level {
    std::size_t operators_before = 0;
    bool braced = true;
    bool is_list = false;  ///< Of initialisers, where a comma is no operator.
  };
  static constexpr std::size_t kOuterLevels = 2;  // The file, and the operator's namespace.

  std::vector<Level> levels_{Level{}};
  std::size_t operators_ = 0;  ///< Keywords and punctuation in the statements that are open.
  clang::tok::TokenKind previous_ = clang::tok::semi;
};

class Guard : public clang::PPCallbacks {
 public:
  Guard(clang::Preprocessor& preprocessor, Reporter& reporter)
      : preprocessor_(&preprocessor), reporter_(&reporter) {
    const clang::SourceManager& sources = preprocessor.getSourceManager();
    text_ = {sources.getLocForStartOfFile(sources.getMainFileID()),
             sources.getLocForEndOfFile(sources.getMainFileID())};
  }

  // The file system is empty, so every header is missing. True skips it.
  bool FileNotFound(llvm::StringRef header) override {
    if (!is_built_in(header)) {
      stop("include", fmt::format("'{}' is not built in, and an operator cannot read files; paste "
                                  "the definitions that it needs",
                                  header.trim("\"<>").str()));
    }
    return true;
  }

  // The one file that can be found is the operator itself.
  void InclusionDirective(clang::SourceLocation, const clang::Token&, llvm::StringRef, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef file, llvm::StringRef,
                          llvm::StringRef, const clang::Module*, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    if (file) stop("include", "an operator cannot include itself; remove this line");
  }

  void PragmaDirective(clang::SourceLocation, clang::PragmaIntroducerKind) override {
    preprocessor_->DiscardUntilEndOfDirective();
  }

  // A macro that expands to nothing takes time but yields no token.
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    count(name);
    if (reporter_->has_given_up()) name.getIdentifierInfo()->setHasMacroDefinition(false);
  }

  /// Sees every token, also those in directives and in macros' arguments.
  void watch(clang::Token& token) {
    if (draining_) return;
    count(token);
    const bool reaches_parser = parsed_ != preprocessor_->getTokenCount();
    parsed_ = preprocessor_->getTokenCount();
    const bool fits = !reaches_parser || depth_.admit(token);
    if (!fits || stack_top_ - stack_position() > kStackBytes / 2) {
      stop("too-deep",
           fmt::format("this is nested too deeply (brackets {} deep, or {} operators in "
                       "one statement); split it into several statements",
                       kMaxNesting, kMaxStatementOperators));
    }
    if (token.isOneOf(clang::tok::semi, clang::tok::r_paren) && deadline_.has_passed()) {
      stop("too-large", Deadline::kAdvice);
    }
    if (!reporter_->has_given_up()) return;
    // Whoever asked for this token gets the end of its input, which leaves Clang consistent.
    draining_ = true;
    while (!token.isOneOf(clang::tok::eof, clang::tok::eod)) preprocessor_->Lex(token);
    draining_ = false;
  }

 private:
  void count(const clang::Token& token) {
    if (token.isNot(clang::tok::eod) && text_.fullyContains(token.getLocation())) {
      place_ = token.getLocation();
    }
    if (place_.isInvalid()) parsed_in_prelude_ = parsed_;
    if (parsed_ - parsed_in_prelude_ > kMaxTokens || ++handled_ > kMaxPreprocessorWork) {
      stop("too-large", fmt::format("the operator expands to more than {} tokens; use loops or "
                                    "functions in place of macros",
                                    kMaxTokens));
    }
  }

  void stop(std::string code, std::string message) {
    if (reporter_->has_given_up()) return;
    reporter_->give_up(
        std::move(code), std::move(message),
        span_of(place_, preprocessor_->getSourceManager(), preprocessor_->getLangOpts()));
  }

  clang::Preprocessor* preprocessor_;
  Reporter* reporter_;
  clang::SourceRange text_;
  clang::SourceLocation place_;  ///< Of the latest token that the user wrote.
  std::uintptr_t stack_top_ = stack_position();
  DepthEstimate depth_;
  Deadline deadline_;
  std::size_t parsed_ = 0;
  std::size_t parsed_in_prelude_ = 0;
  std::size_t handled_ = 0;
  bool draining_ = false;
};

}  // namespace

void guard(clang::Preprocessor& preprocessor, Reporter& reporter) {
  auto callbacks = std::make_unique<Guard>(preprocessor, reporter);
  preprocessor.setPragmasEnabled(false);
  preprocessor.setPreprocessToken(true);
  // The token is the very one that `Lex` returns, so the watcher can replace it.
  preprocessor.setTokenWatcher([guard = callbacks.get()](const clang::Token& token) {
    guard->watch(const_cast<clang::Token&>(token));
  });
  preprocessor.addPPCallbacks(std::move(callbacks));
}

}  // namespace scanjit::analysis::frontend
