// Names suggest which variables form an array, and a formula for their new values proves it. Where
// all the formula's tests of the position fail, it has to leave the element alone or fill it. Only
// the positions that they pick are then left to store.
#include "analysis/facts/stores.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <string>

#include "analysis/facts/elementwise.hpp"
#include "analysis/facts/rewrite.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kShortestArray = 3;

// `grid_2_3_x` is one of the `grid_#_#_x`, or with `only_last` of the `grid_2_#_x`.
std::string family_of(const std::string& name, bool only_last) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(name, '_')) parts.emplace_back(part.begin(), part.end());
  std::string family;
  bool blanks = true;
  for (const std::string& part : std::views::reverse(parts)) {
    const bool blank = blanks && part.find_first_not_of("0123456789") == std::string::npos;
    family.insert(0, (blank ? "#" : part) + '_');
    if (blank && only_last) blanks = false;
  }
  return family;
}

// On the rows where `when` holds, a value that is the same at every position.
struct Fill {
  Expr when;
  Expr value;
};

// None if `formula` does anything but that, or keep the element.
std::optional<Fill> fill_of(const Elementwise& array, Expr formula, int depth = 8) {  // NOLINT
  const auto truth = [&](bool value) { return formula->graph->constant(Value::of(value)); };
  if (formula == array.element()) return Fill{truth(false), {}};
  if (depth == 0) return std::nullopt;
  if (variables_read(Tuple{formula}, Role::Map).empty()) return Fill{truth(true), formula};
  if (formula->op != Op::Select || !variables_read(Tuple{formula[0]}, Role::Map).empty())
    return std::nullopt;
  const auto a = fill_of(array, formula[1], depth - 1);
  const auto b = fill_of(array, formula[2], depth - 1);
  if (!a || !b) return std::nullopt;
  return Fill{select(formula[0], a->when, b->when),
              select(formula[0], a->value ? a->value : b->value, b->value ? b->value : a->value)};
}

struct Found {
  StateArray array;  // With the source's own indices and fill, and no values yet.
  Elementwise elementwise;
  Expr formula;
};

class Finder {
 public:
  Finder(const Operator& op, const Tuple& step) : op_(op), step_(step), scalars_(step) {
    for (const bool only_last : {false, true}) {
      std::map<std::string, std::vector<int>> families;
      for (int i = 0; i < std::ssize(step); ++i) {
        if (scalars_[i]) families[family_of(op.state[i].name, only_last)].push_back(i);
      }
      for (const auto& [name, variables] : families) try_array({.variables = variables});
    }
  }

  // With `reads_again`, a value that an array has been given is read back from it. None if no order
  // of the stores allows that.
  std::optional<InPlaceStep> rewrite(bool reads_again) {
    InPlaceStep result{.scalars = scalars_};
    if (found_.empty()) return result;
    rewritten_.clear();
    for (const Found& found : found_) {
      if (!reads_again || found.array.stores.empty()) continue;
      for (const int i : found.array.variables)
        rewritten_[step_[i]] = op_.graph->variable(Role::After, i, step_[i]->type);
    }
    for (Expr& value : result.scalars) value = with_loads(value);
    for (const auto& [original, elementwise, formula] : found_) {
      StateArray& array = result.arrays.emplace_back(original);
      array.fills = with_loads(array.fills);
      array.filler = with_loads(array.filler);
      for (auto& [index, value] : array.stores) {
        index = with_loads(index);
        value = elementwise.at(formula, index, [&](Expr leaf) { return with_loads(leaf); });
      }
    }
    return put_in_order(result) ? std::optional(std::move(result)) : std::nullopt;
  }

 private:
  void try_array(StateArray array) {
    const Type type = op_.state[array.variables[0]].type;
    const auto has_type = [&](int i) { return op_.state[i].type == type; };
    if (array.variables.size() < kShortestArray || !std::ranges::all_of(array.variables, has_type))
      return;
    Elementwise elementwise(array.in_role(op_, Role::State)->operands);
    Tuple values;
    for (const int i : array.variables) values.push_back(step_[i]);
    const Expr formula = elementwise.formula_of(values);
    if (!formula) return;
    const Tuple elsewhere = substitute(Tuple{formula}, [&](Expr node) {
      const Expr index = elementwise.index_tested_by(node);
      if (index) array.stores.push_back({index, {}});
      return index ? constant_like(node, false) : elementwise.varies(node) ? Expr() : node;
    });
    const std::optional<Fill> fill = fill_of(elementwise, elsewhere[0]);
    if (!fill || (array.stores.empty() && fill->value)) return;
    if (fill->value) std::tie(array.fills, array.filler) = std::pair(fill->when, fill->value);
    for (const int i : array.variables) scalars_[i] = {};
    found_.push_back({std::move(array), std::move(elementwise), formula});
  }

  // Each read of an array that has had some stores becomes a choice among those, and one load.
  Expr with_loads(Expr root) {  // NOLINT(misc-no-recursion)
    if (!root) return root;
    for (const Expr node :
         post_order(Tuple{root}, [&](Expr each) { return rewritten_.contains(each); })) {
      Tuple operands = node->operands;
      for (Expr& operand : operands) operand = rewritten_.at(operand);
      const bool is_read = node->op == Op::Index && !operands[0][0]->is(Role::After);
      const Expr load = is_read ? load_of(node[0], operands[1]) : Expr();
      rewritten_[node] = load ? load : rebuild(node, std::move(operands));
    }
    return rewritten_.at(root);
  }

  Expr load_of(Expr array, Expr index) {  // NOLINT(misc-no-recursion)
    for (Found& found : found_) {
      if (const Expr formula = found.elementwise.formula_of(array->operands))
        return found.elementwise.at(formula, index, [&](Expr leaf) { return with_loads(leaf); });
    }
    return {};
  }

  // Says whether there is one.
  bool put_in_order(InPlaceStep& step) const {
    const Tuple roots = step.roots();
    for (StateArray& array : step.arrays) {
      array.is_read_again = reads_new(roots, {&array, 1});
      if (array.is_read_again) array.old_reads = old_reads(array, roots);
    }
    for (auto rest = std::span(step.arrays); !rest.empty(); rest = rest.subspan(1)) {
      const auto next = std::ranges::find_if(
          rest, [&](const StateArray& array) { return !reads_new(array.needs(), rest); });
      if (next == rest.end()) return false;
      std::ranges::rotate(rest.begin(), next, next + 1);
    }
    return true;
  }

  [[nodiscard]] Tuple old_reads(const StateArray& array, const Tuple& roots) const {
    const Expr old = array.in_role(op_, Role::State);
    Tuple reads = post_order(roots, [&](Expr node) { return node == old; });
    std::erase_if(reads, [&](Expr node) {
      return node->is(Role::State)
                 ? !std::ranges::binary_search(array.variables, node->variable.index)
                 : node->op != Op::Index || node[0] != old;
    });
    return reads;
  }

  const Operator& op_;
  const Tuple& step_;
  Tuple scalars_;
  std::vector<Found> found_;
  std::unordered_map<Expr, Expr> rewritten_;
};

}  // namespace

Tuple StateArray::needs() const {
  Tuple values = old_reads;
  if (fills) values.insert(values.end(), {fills, filler});
  for (const auto& [index, value] : stores) values.insert(values.end(), {index, value});
  return values;
}

Expr StateArray::in_role(const Operator& op, Role role) const {
  Tuple elements;
  for (const int i : variables) elements.push_back(op.graph->variable(role, i, op.state[i].type));
  return op.graph->make(Op::Array, elements[0]->type, elements);
}

bool reads_new(const Tuple& roots, std::span<const StateArray> arrays) {
  const std::vector<int> read = variables_read(roots, Role::After);
  return std::ranges::any_of(arrays, [&](const StateArray& array) {
    return std::ranges::find_first_of(array.variables, read) != array.variables.end();
  });
}

Tuple InPlaceStep::roots() const {
  Tuple all;
  for (const StateArray& array : arrays) std::ranges::copy(array.needs(), std::back_inserter(all));
  std::ranges::copy_if(scalars, std::back_inserter(all), [](Expr each) { return bool(each); });
  return all;
}

InPlaceStep step_in_place(const Operator& op, const Tuple& step) {
  Finder finder(op, step);
  std::optional<InPlaceStep> result = finder.rewrite(/*reads_again=*/true);
  return std::move(result ? result : finder.rewrite(false)).value();
}

}  // namespace scanjit::analysis
