// Telling the three forms of source apart by their tokens, and typing an expression's names.
#include "analysis/frontend/short_form.hpp"

#include <clang/Basic/IdentifierTable.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <optional>
#include <span>

#include "analysis/frontend/clang.hpp"
#include "analysis/frontend/limits.hpp"
#include "analysis/frontend/prelude.hpp"

namespace scanjit::analysis::frontend {
namespace {

namespace tok = clang::tok;

constexpr std::string_view kState = "acc";
constexpr std::string_view kStep = "__step";  // A parameter may well be called `step`.

struct Token {
  tok::TokenKind kind = tok::eof;
  std::string_view text{};

  [[nodiscard]] bool is_keyword() const { return tok::getKeywordSpelling(kind) != nullptr; }
  [[nodiscard]] bool is_type() const {
    return is_keyword() || (kind == tok::identifier && is_macro_or_type(text));
  }
};

clang::LangOptions cxx20() {
  clang::LangOptions language;
  std::vector<std::string> includes;
  clang::LangOptions::setLangDefaults(language, clang::Language::CXX, {}, includes,
                                      clang::LangStandard::lang_cxx20);
  language.CXXOperatorNames = true;
  return language;
}

// The tokens of a short form, or none for a source that declares things.
std::vector<Token> short_form_tokens(const std::string& text) {
  const clang::LangOptions language = cxx20();
  clang::IdentifierTable words(language);
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  std::vector<Token> tokens;
  bool in_directive = false;
  for (clang::Token raw; lexer.LexFromRawLexer(raw), raw.isNot(tok::eof);) {
    Token token{raw.getKind(), {lexer.getBufferLocation() - raw.getLength(), raw.getLength()}};
    if (raw.is(tok::raw_identifier)) token.kind = words.get(token.text).getTokenID();
    if (raw.isAtStartOfLine()) in_directive = raw.is(tok::hash);
    if (in_directive && token.text == "define") return {};
    if (in_directive) continue;
    tokens.push_back(token);
    if (tokens.size() == 1) continue;

    const Token& previous = tokens[tokens.size() - 2];
    if (tokens.front().kind == tok::l_square) {
      if (tokens[1].kind == tok::l_square) return {};  // An attribute, not a lambda.
    } else if (previous.kind == tok::semi ||
               (previous.kind == tok::r_paren && token.kind == tok::l_brace) ||
               (tokens.size() == 2 && previous.is_type() && token.kind == tok::identifier)) {
      return {};
    }
  }
  return tokens;
}

// Whether the token is a value that the expression has to be given.
bool is_free_name(std::span<const Token> tokens, std::size_t i) {
  const auto at = [&](std::size_t index) {
    return index < tokens.size() ? tokens[index] : Token{};
  };
  const bool is_member = llvm::is_contained({tok::coloncolon, tok::period}, at(i - 1).kind);
  const bool is_called =
      llvm::is_contained({tok::l_paren, tok::l_brace, tok::coloncolon}, at(i + 1).kind);
  const bool is_template =
      at(i + 1).kind == tok::less &&
      (at(i + 2).kind == tok::greater || (at(i + 2).is_type() && at(i + 3).kind == tok::greater &&
                                          at(i + 2).text.back() >= 'a'));  // A type, not a macro.
  return tokens[i].kind == tok::identifier && !is_member && !is_called && !is_template;
}

std::optional<ir::Type> given_type(std::string_view name, const LowerOptions& options) {
  const auto found = std::ranges::find(options.types, name, &Field::name);
  return found == options.types.end() ? std::nullopt : std::optional(found->type);
}

// A parameter with no type must not change the arithmetic that the typed names ask for.
ir::Type parameter_type(const std::vector<Field>& columns, std::optional<ir::Type> state) {
  ir::Type widest = state.value_or(ir::Type::Bool);
  for (const Field& column : columns) widest = std::max(widest, column.type);
  if (is_float(widest)) return widest;
  if (!state) return ir::Type::F64;
  return size_of(*state) < 4 ? ir::Type::I32 : *state;
}

// The names that an expression takes as columns or as `parameters`, in order of first use.
std::vector<std::string> free_names(std::span<const Token> tokens,
                                    std::span<const std::string> parameters) {
  llvm::SetVector<llvm::StringRef> used;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (is_free_name(tokens, i) && tokens[i].text != kState) used.insert(tokens[i].text);
  }
  std::vector<std::string> names;
  std::size_t columns = 0;
  for (const std::string_view name : used) {
    if (std::ranges::count(parameters, name) == 0) {
      // Past the limit the source will be refused, so the prelude need not be searched.
      if (columns <= kMaxColumns && is_macro_or_type(name)) continue;
      ++columns;
    }
    names.emplace_back(name);
  }
  return names;
}

std::vector<Reading> read_expression(std::span<const Token> tokens, const std::string& text,
                                     const LowerOptions& options) {
  std::vector<Field> columns;
  std::vector<std::string> parameters;
  for (const std::string& name : free_names(tokens, options.parameters)) {
    if (std::ranges::count(options.parameters, name) != 0) {
      parameters.push_back(name);
    } else {
      columns.push_back({name, given_type(name, options).value_or(ir::Type::F64)});
    }
  }

  const std::optional<ir::Type> state = given_type(kState, options);
  std::string before;
  for (const std::string_view name : parameters) {
    const ir::Type type = given_type(name, options).value_or(parameter_type(columns, state));
    before += fmt::format("extern {} {};", spelling(type), name);
  }
  std::string declared;
  std::string passed;
  std::string zeros;
  for (const auto& [name, type] : columns) {
    declared += fmt::format(", {} {}", spelling(type), name);
    passed += ", " + name;
    zeros += ", {}";
  }
  before += fmt::format("auto __expression(auto acc{}) {{ return (\n", declared);

  const auto reading = [&](std::string_view type) {
    return Reading{before, text,
                   fmt::format("); }} using __State = {}; __State {}(__State acc{}) "
                               "{{ return __expression(acc{}); }}",
                               type, kStep, declared, passed),
                   kStep};
  };
  // `acc` has the type that the expression settles on when it is fed its own result.
  const auto settled_from = [&](ir::Type seed) {
    return reading(fmt::format("decltype(__expression(__expression(__expression({0}(){1}){1}){1}))",
                               spelling(seed), zeros));
  };
  if (state) return {reading(spelling(*state))};
  if (columns.empty()) return {settled_from(ir::Type::Bool)};
  // `bool` widens nothing, but some functions refuse it: `rotl(acc, 1) ^ x`.
  return {settled_from(ir::Type::Bool), settled_from(columns.front().type)};
}

}  // namespace

std::vector<Reading> readings_of(const std::string& text, const LowerOptions& options) {
  const std::vector<Token> tokens = short_form_tokens(text);
  if (tokens.empty()) return {{.text = text}};

  std::string bare = text;
  if (tokens.back().kind == tok::semi) {
    bare.replace(tokens.back().text.data() - text.data(), tokens.back().text.size(), " ");
  }
  if (tokens.front().kind != tok::l_square) return read_expression(tokens, bare, options);
  return {{fmt::format("const auto {} =\n", kStep), bare, ";", kStep}};
}

}  // namespace scanjit::analysis::frontend

namespace scanjit::analysis {

std::optional<std::vector<std::string>> expression_names(std::string_view source) {
  const std::string text(source);  // The lexer needs a zero at the end.
  const std::vector<frontend::Token> tokens = frontend::short_form_tokens(text);
  if (tokens.empty() || tokens.front().kind == clang::tok::l_square) return std::nullopt;
  return frontend::free_names(tokens, {});
}

}  // namespace scanjit::analysis
