// The preprocessor's callbacks, which see each directive and token before the parser does.
#include "analysis/frontend/guard.hpp"

#include <clang/Lex/Preprocessor.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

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

class Guard : public clang::PPCallbacks {
 public:
  Guard(clang::Preprocessor& preprocessor, Reporter& reporter)
      : preprocessor_(&preprocessor), reporter_(&reporter) {}

  // The file system is empty, so every header is missing. True skips it.
  bool FileNotFound(llvm::StringRef header) override {
    if (!is_built_in(header)) {
      stop("include", fmt::format("<{}> is not built in, and an operator cannot read files; paste "
                                  "the definitions that it needs",
                                  header.str()));
    }
    return true;
  }

  void PragmaDirective(clang::SourceLocation, clang::PragmaIntroducerKind) override {
    preprocessor_->DiscardUntilEndOfDirective();
  }

  void watch(clang::Token& token) {
    if (token.getLocation().isFileID() && !token.isAnnotation() &&
        token.getLocation() >= main_begin() && token.getLocation() < main_end()) {
      place_ = token.getLocation();
    }
    if (++tokens_ > kMaxTokens) {
      stop("too-large", fmt::format("the operator expands to more than {} tokens; use loops or "
                                    "functions in place of macros",
                                    kMaxTokens));
    }
    // Sema's walks over what the parser has built need the rest of the stack.
    if (stack_top_ - stack_position() > kStackBytes / 8) {
      stop("too-deep", "this is nested too deeply; split it into several statements");
    }
    if (stopped_) token.setKind(clang::tok::eof);
  }

 private:
  [[nodiscard]] clang::SourceLocation main_begin() const {
    const clang::SourceManager& sources = preprocessor_->getSourceManager();
    return sources.getLocForStartOfFile(sources.getMainFileID());
  }
  [[nodiscard]] clang::SourceLocation main_end() const {
    const clang::SourceManager& sources = preprocessor_->getSourceManager();
    return sources.getLocForEndOfFile(sources.getMainFileID());
  }

  void stop(std::string code, std::string message) {
    if (std::exchange(stopped_, true)) return;
    reporter_->give_up(
        std::move(code), std::move(message),
        span_of(place_, preprocessor_->getSourceManager(), preprocessor_->getLangOpts()));
  }

  clang::Preprocessor* preprocessor_;
  Reporter* reporter_;
  std::uintptr_t stack_top_ = stack_position();
  clang::SourceLocation place_;  ///< Of the latest token that the user wrote.
  std::size_t tokens_ = 0;
  bool stopped_ = false;
};

}  // namespace

void guard(clang::Preprocessor& preprocessor, Reporter& reporter) {
  auto callbacks = std::make_unique<Guard>(preprocessor, reporter);
  preprocessor.setPragmasEnabled(false);
  // The token is the one that the parser receives, so the watcher can end the input.
  preprocessor.setTokenWatcher([guard = callbacks.get()](const clang::Token& token) {
    guard->watch(const_cast<clang::Token&>(token));
  });
  preprocessor.addPPCallbacks(std::move(callbacks));
}

}  // namespace scanjit::analysis::frontend
