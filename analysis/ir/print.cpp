// Spells nodes as C++. A node with one user is written in place; a shared one gets a name.
#include "analysis/ir/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "analysis/ir/traverse.hpp"

namespace scanjit::ir {
namespace {

// A longer expression gets a name, which keeps lines readable and nesting shallow.
constexpr std::size_t kLongestInline = 72;

// A division stays in the arm of the choice that needs it, unless that makes a line this long.
constexpr std::size_t kLongestDivision = 256;

// A longer table is cut short for people.
constexpr std::size_t kLongestTable = 16;

// Coarser than C++'s own, so that mixed bitwise and logical operators get parentheses.
enum class Binds : std::uint8_t { Select, Logic, Compare, Bits, Sum, Product, Prefix, Primary };

struct Text {
  std::string code;
  Binds binds = Binds::Primary;
  bool costly = false;  // Whether it is worth a branch to skip.

  [[nodiscard]] std::string tighter_than(Binds outer) const {
    return binds > outer ? code : "(" + code + ")";
  }
};

struct Symbol {
  std::string_view text;
  Binds binds;
  std::string_view function;  // Its name in namespace `op`, where C++ needs one.
};

Symbol symbol_of(Op op, Type type) {
  const bool logical = type == Type::Bool;
  switch (op) {
    case Op::Neg: return {"-", Binds::Prefix, "neg"};
    case Op::Not: return {logical ? "!" : "~", Binds::Prefix, ""};
    case Op::Add: return {"+", Binds::Sum, "add"};
    case Op::Sub: return {"-", Binds::Sum, "sub"};
    case Op::Mul: return {"*", Binds::Product, "mul"};
    case Op::Div: return {"/", Binds::Product, "div"};
    case Op::Rem: return {"%", Binds::Product, "rem"};
    case Op::And: return logical ? Symbol{"&&", Binds::Logic, ""} : Symbol{"&", Binds::Bits, ""};
    case Op::Or: return logical ? Symbol{"||", Binds::Logic, ""} : Symbol{"|", Binds::Bits, ""};
    case Op::Xor: return logical ? Symbol{"!=", Binds::Compare, ""} : Symbol{"^", Binds::Bits, ""};
    case Op::Shl: return {"<<", Binds::Bits, "shl"};
    case Op::Shr: return {">>", Binds::Bits, "shr"};
    case Op::Eq: return {"==", Binds::Compare, ""};
    case Op::Lt: return {"<", Binds::Compare, ""};
    default: return {"<=", Binds::Compare, ""};
  }
}

template <class T>
std::string float_literal(T number, Dialect dialect) {
  const std::string_view type = spelling(type_of<T>);
  if (std::isfinite(number)) {
    const std::string digits = fmt::format("{}", number);
    const bool whole = digits.find_first_of(".e") == std::string::npos;
    return digits + (whole ? ".0" : "") + (std::is_same_v<T, float> ? "f" : "");
  }
  if (dialect == Dialect::Portable) {
    return fmt::format("op::bit_cast<{}>(uint{}_t({:#x}u))", type, 8 * sizeof(T),
                       Value::of(number).bits);
  }
  return fmt::format("{}{}({})", number < 0 ? "-" : "", type,
                     std::isnan(number) ? "NAN" : "INFINITY");
}

Text literal(Value value, Dialect dialect) {
  std::string code = dispatch(value.type, [&]<class T>(T) -> std::string {
    const T number = value.get<T>();
    if constexpr (std::is_floating_point_v<T>) {
      return float_literal(number, dialect);
    } else if constexpr (std::is_same_v<T, bool>) {
      return number ? "true" : "false";
    } else {
      // The most negative number is not a literal, but the negation of one that is too large.
      const bool lowest =
          std::is_signed_v<T> && sizeof(T) >= 4 && number == std::numeric_limits<T>::min();
      const std::string digits =
          lowest ? fmt::format("({} - 1)", number + 1)
                 : fmt::format("{}{}", number, std::is_signed_v<T> || sizeof(T) < 4 ? "" : "u");
      return sizeof(T) == 4 ? digits : fmt::format("{}({})", spelling(value.type), digits);
    }
  });
  const Binds binds = code.front() == '-' ? Binds::Prefix : Binds::Primary;
  return {std::move(code), binds};
}

// An integer constant for people: a mask in hexadecimal, and no type where the other operand has
// it.
Text plain_literal(Value value, bool is_mask) {
  if (is_signed_integer(value.type) && value.as<std::int64_t>() < 0) {
    return {fmt::format("{}", value.as<std::int64_t>()), Binds::Prefix};
  }
  return {is_mask && value.bits > 15 ? fmt::format("{:#x}", value.bits)
                                     : fmt::format("{}", value.bits)};
}

bool is_number_test(Expr node) { return node->op == Op::Eq && node[0] == node[1]; }

// A call of the standard library that a node spells out.
struct Idiom {
  std::string_view function{};
  Tuple arguments{};
};

Idiom idiom_of(Expr node) {
  if (is_number_test(node)) return {"!std::isnan", {node[0]}};
  if (node->op == Op::Not && is_number_test(node[0])) return {"std::isnan", {node[0][0]}};
  if (node->op == Op::Select && node[0]->op == Op::Lt) {
    const Tuple& compared = node[0]->operands;
    if (compared == Tuple{node[2], node[1]}) return {"std::max", compared};
    if (compared == Tuple{node[1], node[2]}) return {"std::min", {node[2], node[1]}};
  }
  return {};
}

}  // namespace

class Printer::Speller {
 public:
  Speller(std::span<const Expr> roots, Dialect dialect, Namer name)
      : dialect_(dialect), name_(std::move(name)) {
    for (const Expr root : roots) ++uses_[root];
    for (const Tuple order = post_order(roots); const Expr node : std::views::reverse(order)) {
      if (uses_[node] == 0) continue;
      for (const Expr operand : shown_operands(node)) ++uses_[operand];
    }
  }

  Printed print(std::span<const Expr> values) {
    Printed printed;
    for (const Expr node : post_order(values, [&](Expr each) { return has_printed(each); })) {
      if (!portable() && uses_[node] == 0) continue;
      Text text = spell(node);
      const std::size_t longest = node->op == Op::DivideBy ? kLongestDivision : kLongestInline;
      const bool named = node->op == Op::Array || uses_[node] > 1 || text.code.size() > longest;
      if (named && !node->operands.empty()) {
        std::string name = new_name();
        printed.statements.push_back(declaration(node, name, text.code));
        text = {std::move(name)};
      }
      text.costly = !named && is_costly(node);
      texts_[node] = std::move(text);
    }
    for (const Expr value : values) printed.results.push_back(texts_[value].code);
    return printed;
  }

  std::string new_name() { return fmt::format("t{}", names_++); }
  void define(Expr node, std::string name) { texts_[node] = {std::move(name)}; }
  [[nodiscard]] bool has_printed(Expr node) const { return texts_.contains(node); }

 private:
  static std::string declaration(Expr node, const std::string& name, const std::string& code) {
    const bool array = node->op == Op::Array;
    const bool table = array && std::ranges::all_of(node->operands, [](Expr each) {
                         return each->is_constant() && std::isfinite(each->value.as<double>());
                       });
    return fmt::format("{} {} {}{} = {};", table ? "static constexpr" : "const",
                       spelling(node->type), name, array ? "[]" : "", code);
  }

  [[nodiscard]] bool portable() const { return dialect_ == Dialect::Portable; }

  // What a node's text is made of. For people, some operands are folded into their user.
  [[nodiscard]] Tuple shown_operands(Expr node) const {
    if (portable()) return node->operands;
    if (Idiom idiom = idiom_of(node); !idiom.function.empty()) return std::move(idiom.arguments);
    if (node->op == Op::Not && node[0]->op == Op::Eq) return node[0]->operands;
    if (node->op == Op::Select && is_number_test(node[0])) return {node[0][0], node[2], node[1]};
    return node->operands;
  }

  std::string list(Expr node) {
    std::vector<std::string_view> codes;
    for (const Expr operand : shown_operands(node)) codes.push_back(texts_[operand].code);
    return fmt::format("{}", fmt::join(codes, ", "));
  }

  // One operand of a node that has another to give both a type.
  Text beside(Expr operand, Expr other, bool is_mask) {
    const bool plain =
        !portable() && operand->is_constant() && is_integer(operand->type) && !other->is_constant();
    return plain ? plain_literal(operand->value, is_mask) : texts_[operand];
  }

  // Unsigned entries and arms are more often bit patterns than numbers.
  Text entry(Expr node) {
    const bool plain = !portable() && node->is_constant() && is_integer(node->type);
    return plain ? plain_literal(node->value, !is_signed_integer(node->type)) : texts_[node];
  }

  Text array(Expr node) {
    const std::size_t length = node->operands.size();
    const bool cut =
        !portable() && length > kLongestTable && std::ranges::all_of(node->operands, [](Expr each) {
          return each->is_constant() || each->is(Role::Parameter);
        });
    std::vector<std::string> codes;
    for (std::size_t i = 0; i < (cut ? 4 : length); ++i) codes.push_back(entry(node[i]).code);
    if (cut) codes.push_back(fmt::format("/* and {} more */", length - codes.size()));
    return {fmt::format("{{{}}}", fmt::join(codes, ", "))};
  }

  bool is_costly(Expr node) {
    const bool slow = node->op == Op::Div || node->op == Op::Rem ||
                      (is_function(node->op) && node->op != Op::Fabs);
    return slow ||
           std::ranges::any_of(node->operands, [&](Expr each) { return texts_[each].costly; });
  }

  Text choice(Expr node) {
    // Compilers turn nested `?:` into branches, on which the lanes of a warp or a vector part ways.
    if (portable() && !texts_[node[1]].costly && !texts_[node[2]].costly)
      return call(fmt::format("select<{}>", spelling(node->type)), node);
    const Tuple parts = shown_operands(node);
    const Text& test = texts_[parts[0]];
    return {fmt::format("{} ? {} : {}",
                        parts[0] == node[0] ? test.tighter_than(Binds::Select)
                                            : "std::isnan(" + test.code + ")",
                        entry(parts[1]).tighter_than(Binds::Select), entry(parts[2]).code),
            Binds::Select};
  }

  Text call(std::string_view function, Expr node) {
    return {fmt::format("{}::{}({})", portable() ? "op" : "std", function, list(node))};
  }

  Text spell(Expr node) {
    if (const Idiom idiom = portable() ? Idiom() : idiom_of(node); !idiom.function.empty()) {
      return {fmt::format("{}({})", idiom.function, list(node)),
              is_number_test(node) ? Binds::Prefix : Binds::Primary};
    }
    const std::string_view type = spelling(node->type);
    switch (node->op) {
      case Op::Constant: return literal(node->value, dialect_);
      case Op::Variable: return {name_(node->variable)};
      case Op::Cast:
        if (portable() && is_float(node[0]->type) && is_integer(node->type)) {
          return call(fmt::format("saturate<{}>", type), node);
        }
        return {fmt::format("{}({})", type, list(node))};
      case Op::Bitcast: return call(fmt::format("bit_cast<{}>", type), node);
      case Op::Select: return choice(node);
      case Op::Array: return array(node);
      case Op::Index:
        if (portable()) return call("at", node);
        return {fmt::format("{}[{}]", texts_[node[0]].code, texts_[node[1]].code)};
      case Op::MulMod:
      case Op::Gf2Power:
        return {fmt::format("{}{}({})", portable() ? "op::" : "", function_of(node->op).name,
                            list(node))};
      default:
        return is_function(node->op) ? call(function_of(node->op).name, node) : arithmetic(node);
    }
  }

  Text arithmetic(Expr node) {
    const Tuple operands = shown_operands(node);
    const bool differs = node->op == Op::Not && operands.size() == 2;
    const Symbol symbol =
        differs ? symbol_of(Op::Xor, Type::Bool) : symbol_of(node->op, node->type);
    if (portable() && is_integer(node->type) && !symbol.function.empty()) {
      return call(symbol.function, node);
    }
    const bool shifts = node->op == Op::Shl || node->op == Op::Shr;
    const bool masks = symbol.binds == Binds::Bits && !shifts;
    const Text left = shifts ? texts_[node[0]] : beside(operands.front(), operands.back(), masks);
    const Text right = beside(operands.back(), operands.front(), masks);
    Text text{"", symbol.binds};
    if (symbol.binds == Binds::Prefix) {
      text.code = fmt::format("{}{}", symbol.text, left.tighter_than(Binds::Prefix));
    } else {
      // Bitwise operators bind looser than comparisons in C++, so they never share a bare line.
      const bool chains = symbol.binds >= Binds::Sum
                              ? left.binds == symbol.binds
                              : node[0]->op == node->op && symbol.binds != Binds::Compare;
      const auto side = [&](const Text& operand) {
        const bool mixes_bits = operand.binds == Binds::Bits || symbol.binds == Binds::Bits;
        return operand.tighter_than(mixes_bits ? Binds::Product : symbol.binds);
      };
      text.code =
          fmt::format("{} {} {}", chains ? left.code : side(left), symbol.text, side(right));
    }
    const bool promoted = is_integer(node->type) && size_of(node->type) < 4;
    return promoted ? Text{fmt::format("{}({})", spelling(node->type), text.code)} : text;
  }

  Dialect dialect_;
  Namer name_;
  std::unordered_map<Expr, int> uses_;
  std::unordered_map<Expr, Text> texts_;
  int names_ = 0;
};

Printer::Printer(std::span<const Expr> roots, Dialect dialect, Namer name)
    : speller_(std::make_unique<Speller>(roots, dialect, std::move(name))) {}
Printer::~Printer() = default;

Printed Printer::print(std::span<const Expr> values) { return speller_->print(values); }
std::string Printer::new_name() { return speller_->new_name(); }
void Printer::define(Expr node, std::string name) { speller_->define(node, std::move(name)); }
bool Printer::has_printed(Expr node) const { return speller_->has_printed(node); }

Printed print(std::span<const Expr> roots, Dialect dialect, const Namer& name) {
  return Printer(roots, dialect, name).print(roots);
}

}  // namespace scanjit::ir
