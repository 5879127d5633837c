// Choosing among the prelude's files, since parsing them is most of the cost of a small operator.
#include "analysis/frontend/prelude.hpp"

#include <llvm/ADT/StringExtras.h>

#include <span>
#include <utility>

namespace scanjit::analysis::frontend {

std::span<const std::pair<std::string_view, std::string_view>> prelude_files();

namespace {

// A file with a line `// Needed by: words` is left out unless the source contains one of them.
bool is_needed(llvm::StringRef file, llvm::StringRef source) {
  const llvm::StringRef words = file.split("// Needed by: ").second.split('\n').first;
  const bool may_paste_names = source.contains("##");
  if (words.empty() || may_paste_names) return true;
  return llvm::any_of(llvm::split(words, ' '),
                      [&](llvm::StringRef word) { return source.contains(word); });
}

}  // namespace

std::string prelude_for(std::string_view source) {
  std::string text = "# 1 \"<prelude>\" 3\n";  // A system header, which no warning inspects.
  for (const auto& [name, file] : prelude_files()) {
    if (is_needed(file, source)) text += file;
  }
  return text;
}

bool is_macro_or_type(std::string_view name) {
  const std::string macro = "\n#define " + std::string(name) + " ";
  const std::string alias = "\nusing " + std::string(name) + " =";
  return llvm::any_of(prelude_files(), [&](const auto& file) {
    return file.second.find(macro) != std::string_view::npos ||
           file.second.find(alias) != std::string_view::npos;
  });
}

}  // namespace scanjit::analysis::frontend
