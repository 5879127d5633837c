// Copies definitions out of the kernels' own files, so that a header computes what a kernel does.
#include "engine/export/operations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include "engine/codegen/templates.hpp"

namespace scanjit::engine {
namespace {

struct Definition {
  std::string name;
  std::string text;
};

// Kernels are compiled for one side at a time, and nvcc compiles a header for both.
std::string for_both_sides(std::string text) {
  static const std::vector<std::pair<std::regex, std::string>> kEdits = {
      {std::regex(R"(^(template <[^>]*>\s)(?!inline))"), fmt::format("$1{} ", kAnywhere)},
      {std::regex("__CUDACC__"), "__CUDA_ARCH__"},
      {std::regex(R"(SCANJIT_BUILTIN\((\w+)\))"), "std::$1"},
      {std::regex("#pragma.*\n"), ""}};
  for (const auto& [pattern, with] : kEdits) text = std::regex_replace(text, pattern, with);
  return text;
}

// Each is a template that starts and ends at the margin. The maths library's wrappers come last.
std::vector<Definition> definitions_in(std::string_view file) {
  static const std::regex kName(R"(^template <[^>]*>\s[\w &]* (\w+)(\(| =))");
  const auto found = std::ranges::find(templates(), file, [](auto each) { return each.first; });
  std::istringstream lines(
      std::string(found->second.substr(0, found->second.find("SCANJIT_MATH"))));
  std::vector<Definition> definitions;
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (text.empty() && !line.starts_with("template <")) continue;
    text += line + '\n';
    if (line.starts_with(' ') || !(line.ends_with('}') || line.ends_with(';'))) continue;
    if (std::smatch match; std::regex_search(text, match, kName)) {
      definitions.push_back({match[1], for_both_sides(text)});
    }
    text.clear();
  }
  return definitions;
}

void add_matches(std::set<std::string>& words, const std::string& text, const std::regex& pattern) {
  using Matches = std::sregex_token_iterator;
  words.insert(Matches(text.begin(), text.end(), pattern, 1), Matches());
}

}  // namespace

std::string operations_for(const std::string& code) {
  std::set<std::string> called;
  add_matches(called, code, std::regex(R"(\bop::(\w+))"));
  if (called.empty()) return {};

  std::vector<Definition> definitions = definitions_in("templates/common/types.hpp");
  std::ranges::move(definitions_in("templates/common/ops.hpp"), std::back_inserter(definitions));
  // A definition uses only those before it.
  const std::regex use(R"((\w+)[(<])");
  std::set<std::string> needed = called;
  std::string text;
  for (; !definitions.empty(); definitions.pop_back()) {
    const Definition& definition = definitions.back();
    if (!needed.contains(definition.name)) continue;
    add_matches(needed, definition.text, use);
    called.erase(definition.name);
    text.insert(0, definition.text);
  }
  for (const std::string& name : called) text += fmt::format("using std::{};\n", name);
  return fmt::format(
      "// The operator language's arithmetic, which is defined for all operands.\n"
      "namespace op {{\n{}}}  // namespace op\n\n",
      text);
}

}  // namespace scanjit::engine
