// Finds the transition monoid, breadth first, so that the tables of single rows come first.
#include "analysis/algebra/tables.hpp"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// The products take the square of this in bytes.
constexpr std::size_t kMaxTables = 64;

class Numbering {
 public:
  explicit Numbering(std::size_t states) : states_(states) {}

  [[nodiscard]] const std::vector<std::uint64_t>& tables() const { return tables_; }

  std::size_t number_of(std::uint64_t table) {
    const std::size_t number = std::ranges::find(tables_, table) - tables_.begin();
    if (number == tables_.size()) tables_.push_back(table);
    return number;
  }

  std::size_t product(std::size_t first, std::size_t then) {
    std::uint64_t table = 0;
    for (std::size_t i = 0; i < states_; ++i)
      table |= (tables_[then] >> 4 * (tables_[first] >> 4 * i & 15) & 15) << 4 * i;
    return number_of(table);
  }

  // Adds every product, unless that makes too many.
  bool close() {
    const std::size_t rows = tables_.size();
    for (std::size_t first = 0; first < tables_.size(); ++first) {
      if (tables_.size() > kMaxTables) return false;
      for (std::size_t then = 0; then < rows; ++then) product(first, then);
    }
    return true;
  }

 private:
  std::size_t states_;
  std::vector<std::uint64_t> tables_;
};

// `row` with a number in place of each constant that it can pick. Null if it does more than pick.
Expr renumbered(Expr row, Numbering& numbering) {
  std::unordered_map<Expr, Expr> numbers{{row, Expr()}};
  const auto of = [&](Expr node) {
    if (!node->is_constant()) return numbers[node];
    return node->graph->constant(Type::U8, numbering.number_of(node->value.bits));
  };
  const auto renumber = [&](Expr node) {
    const bool selects = node->op == Op::Select;
    Tuple picks = selects ? Tuple{node[1], node[2]} : node[0]->operands;
    std::ranges::transform(picks, picks.begin(), of);
    if (std::ranges::count(picks, Expr()) > 0) return Expr();
    return selects ? select(node[0], picks[0], picks[1]) : lookup(picks, node[1]);
  };
  // Users come before their operands here, so a node is known to be picked when it is reached.
  const Tuple nodes = post_order(Tuple{row});
  for (const Expr node : std::views::reverse(nodes)) {
    if (numbers.contains(node) && node->op == Op::Select)
      numbers.insert({{node[1], Expr()}, {node[2], Expr()}});
  }
  for (const Expr node : nodes) {
    if (numbers.contains(node) && (node->op == Op::Select || node->op == Op::Index))
      numbers[node] = renumber(node);
  }
  return of(row);
}

}  // namespace

Expr NumberedTables::compose(Expr first, Expr then) const {
  return cast(Type::U32, lookup(products, then * constant_like(then, tables.size()) + first));
}

std::optional<NumberedTables> number_tables(Expr row, std::size_t states) {
  Numbering numbering(states);
  const Expr of_row = renumbered(row, numbering);
  if (!of_row || !numbering.close()) return std::nullopt;

  Graph& graph = *row->graph;
  NumberedTables numbered{.of_row = cast(Type::U32, of_row)};
  const std::size_t size = numbering.tables().size();
  for (std::size_t then = 0; then < size; ++then) {
    numbered.tables.push_back(graph.constant(row->type, numbering.tables()[then]));
    for (std::size_t first = 0; first < size; ++first)
      numbered.products.push_back(graph.constant(Type::U8, numbering.product(first, then)));
  }
  return numbered;
}

}  // namespace scanjit::analysis
