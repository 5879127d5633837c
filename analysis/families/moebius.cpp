// A map is the matrix of `(a s + b) / (c s + d)`, and composing multiplies matrices. Scaling all
// four entries changes nothing, so each product is brought back near 1 by a power of two. As for
// affine maps, entries have about twice the state's precision.
#include "analysis/families/moebius.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "analysis/algebra/double_word.hpp"
#include "analysis/algebra/linear_form.hpp"
#include "analysis/algebra/rational.hpp"
#include "analysis/algebra/reset.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Each entry is one double or two, or none if it is known to be zero.
using Entries = std::array<Element, 4>;

// Rows of the step that are decided by coefficients get a matrix each. These bound their number.
constexpr int kMaxBranchDepth = 4;

// 2 to the minus the exponent of the largest entry. Multiplying by it rounds nothing.
Expr inverse_scale(const Entries& entries) {
  Graph& graph = *entries[0][0]->graph;
  const auto word = [&](std::uint32_t bits) { return graph.constant(Type::U32, bits); };
  Expr exponent;
  for (const Element& entry : entries) {
    const Expr high = bitcast(Type::U64, entry[0]) >> graph.constant(Type::U64, 52);
    const Expr own = cast(Type::U32, high) & word(0x7ff);
    exponent = exponent ? select(lt(exponent, own), own, exponent) : own;
  }
  const Expr inverse = select(lt(exponent, word(0x7fe)), word(0x7fe) - exponent, word(1));
  return bitcast(Type::F64, cast(Type::U64, inverse) << graph.constant(Type::U64, 52));
}

class Fractions {
 public:
  explicit Fractions(Expr state)
      : state_(state), graph_(state->graph), two_words_(state->type == Type::F64) {}

  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard]] std::optional<Entries> of_row(const Component& component, int depth = 0) const {
    const Tuple& nodes = component.dependents();
    const auto branch = std::find_if(nodes.rbegin(), nodes.rend(), [&](Expr node) {
      return node->op == Op::Select && !component.is_dependent(node[0]);
    });
    if (branch == nodes.rend()) return of_fraction(component);
    if (depth == kMaxBranchDepth) return std::nullopt;

    const Expr condition = (*branch)[0];
    std::vector<Entries> arms;
    for (const bool holds : {true, false}) {
      const Tuple step = substitute(component.step(), [&](Expr node) {
        return node == condition ? constant_like(node, holds) : Expr();
      });
      const std::optional<Entries> arm = of_row(component.with_step(step), depth + 1);
      if (!arm) return std::nullopt;
      arms.push_back(*arm);
    }
    Entries entries;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (arms[0][i].empty() && arms[1][i].empty()) continue;
      for (std::size_t word = 0; word < words(); ++word) {
        entries[i].push_back(select(condition, stored(arms[0][i])[word], stored(arms[1][i])[word]));
      }
    }
    return entries;
  }

  [[nodiscard]] Monoid monoid(const Entries& row, const Reset& reset) const {
    const Entries map = unpack(Role::Map);
    const Element state = embed(state_);
    Monoid monoid{.family = "moebius",
                  .algebra = two_words_ ? "(a s + b) / (c s + d), in pairs of doubles"
                                        : "(a s + b) / (c s + d), in double",
                  .encode = pack(row),
                  .extend = pack(rescaled(product(row, map))),
                  .compose = pack(rescaled(normalised(product(unpack(Role::Then), map)))),
                  .decode = {ratio(add(multiply(map[0], state), map[1]),
                                   add(multiply(map[2], state), map[3]))},
                  .fidelity = Monoid::Fidelity::Rounded};
    for (const std::string name : {"a", "b", "c", "d"}) {
      add_field(monoid, name, Type::F64);
      if (two_words_) add_field(monoid, name + "_low", Type::F64);
    }
    if (!reset.happens()) return monoid;
    return with_reset(std::move(monoid), reset,
                      {.store = pack({Element(), embed(reset.fresh[0]), Element(), whole(1)}),
                       .load = {ratio(map[1], map[3])}});
  }

 private:
  [[nodiscard]] std::size_t words() const { return two_words_ ? 2 : 1; }
  [[nodiscard]] Element embed(Expr value) const {
    const Expr wide = cast(Type::F64, value);
    return two_words_ ? double_word::from(wide) : Element{wide};
  }
  [[nodiscard]] Element whole(std::int64_t number) const {
    return embed(graph_->constant(Type::F64, number));
  }
  [[nodiscard]] Element stored(const Element& entry) const {
    return entry.empty() ? whole(0) : entry;
  }

  [[nodiscard]] Element add(const Element& a, const Element& b) const {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    return two_words_ ? double_word::sum(a, b) : Element{signed_sum(a[0], b[0])};
  }
  [[nodiscard]] Element multiply(const Element& a, const Element& b) const {
    if (a.empty() || b.empty()) return {};
    if (a == whole(1) || b == whole(1)) return a == whole(1) ? b : a;
    return two_words_ ? double_word::product(a, b) : Element{signed_product(a[0], b[0])};
  }
  [[nodiscard]] Expr ratio(const Element& a, const Element& b) const {
    return two_words_ ? double_word::rounded(a) / double_word::rounded(b)
                      : cast(state_->type, a[0] / b[0]);
  }

  [[nodiscard]] std::optional<Entries> of_fraction(const Component& component) const {
    const std::optional<Fraction> fraction = as_fraction(component);
    if (!fraction) return std::nullopt;
    Entries entries;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      for (const Term& term : (*fraction)[i]) {
        Element value = whole(term.count);
        for (const Expr factor : term.factors) value = multiply(value, embed(factor));
        entries[i] = add(entries[i], value);
      }
    }
    return entries;
  }

  [[nodiscard]] Entries product(const Entries& left, const Entries& right) const {
    Entries entries;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::size_t column = i % 2;
      entries[i] = stored(add(multiply(left[i - column], right[column]),
                              multiply(left[i - column + 1], right[column + 2])));
    }
    return entries;
  }
  [[nodiscard]] Entries normalised(Entries entries) const {
    if (two_words_)
      std::ranges::transform(entries, entries.begin(), double_word::normalised_if_finite);
    return entries;
  }
  static Entries rescaled(Entries entries) {
    const Expr scale = inverse_scale(entries);
    for (Element& entry : entries) {
      for (Expr& word : entry) word = word * scale;
    }
    return entries;
  }

  [[nodiscard]] Tuple pack(const Entries& entries) const {
    Tuple fields;
    for (const Element& entry : entries)
      std::ranges::copy(stored(entry), std::back_inserter(fields));
    return fields;
  }
  [[nodiscard]] Entries unpack(Role role) const {
    Entries entries;
    for (int field = 0; Element & entry : entries) {
      while (entry.size() < words()) entry.push_back(graph_->variable(role, field++, Type::F64));
    }
    return entries;
  }

  Expr state_;
  Graph* graph_;
  bool two_words_;
};

}  // namespace

Match match_moebius(const Component& component) {
  if (component.size() != 1 || !is_float(component.state().front()->type)) return Decline{};
  const Reset reset = split_reset(component);
  const Fractions fractions(component.state().front());
  const std::optional<Entries> row = fractions.of_row(reset.rest);
  if (!row || (*row)[2].empty()) return Decline{};
  return fractions.monoid(*row, reset);
}

}  // namespace scanjit::analysis
