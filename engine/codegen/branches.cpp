// Goes backwards from the results, taking a node once all its users are taken. Choices wait until
// nothing else is left, so that those on one condition come together. They become one `if`, with
// all that only their arms need inside, where that is worth it.
#include "engine/codegen/branches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <ranges>
#include <unordered_map>

#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::engine {
namespace {

using ir::Expr;
using ir::Op;
using ir::Tuple;

// In simple operations, over both arms. At 7 or less, steps that test random rows were slower.
constexpr int kWorthABranch = 12;
constexpr int kDeepest = 48;

// A select, or `&&` or `||`.
struct Choice {
  Expr condition;
  std::array<Expr, 2> arms;  // If it holds, and if not.
};

std::optional<Choice> choice_of(Expr node) {
  if (node->op == Op::Select) return Choice{node[0], {node[1], node[2]}};
  if (node->type != ir::Type::Bool || (node->op != Op::And && node->op != Op::Or))
    return std::nullopt;
  const bool either = node->op == Op::Or;
  const bool negated = node[0]->op == Op::Not;
  Choice choice{negated ? node[0][0] : node[0], {node[1], constant_like(node, either)}};
  if (either != negated) std::swap(choice.arms[0], choice.arms[1]);
  return choice;
}

int price_of(Expr node) {
  switch (node->op) {
    case Op::Array: return node[0]->is_constant() ? 0 : static_cast<int>(node->operands.size());
    case Op::Bitcast:
    case Op::Cast:
    case Op::Not: return 0;
    case Op::Div:
    case Op::Rem: return ir::is_integer(node->type) && node[1]->is_constant() ? 5 : 20;
    case Op::Sqrt:
    case Op::DivideBy:
    case Op::Gcd:
    case Op::MulMod:
    case Op::Fmod:
    case Op::Remainder:
    case Op::Ldexp: return 20;
    default: return ir::is_transcendental(node->op) ? 50 : 1;
  }
}

struct Branch {
  Expr condition;
  Tuple choices{};
  Tuple inputs{};  // What its arms share with the code around it.
};

// Finds the branches of one block, which is all that its results need and that is not printed yet.
class Block {
 public:
  Block(const ir::Printer& printer, const Tuple& results, Skipping skipping) : skipping_(skipping) {
    const Tuple nodes = ir::post_order(
        results, [&](Expr node) { return node->operands.empty() || printer.has_printed(node); });
    for (int place = 0; const Expr node : nodes) {
      nodes_[node].place = place++;
      for (const Expr operand : node->operands) use(operand);
      if (const auto choice = choice_of(node)) ++untaken_[choice->condition];
    }
    for (const Expr result : results) use(result);
    for (const Expr result : results) release(result);
  }

  // In the order in which they run.
  std::vector<Branch> branches() && {
    std::vector<Branch> branches;
    for (take_ready(); !waiting_.empty(); take_ready()) {
      Branch branch = next_group();
      const std::array cones{only_for(branch, 0), only_for(branch, 1)};
      Tuple inside = cones[0];
      inside.insert(inside.end(), cones[1].begin(), cones[1].end());
      const bool is_worth_it = saves_enough(branch, inside);
      if (!is_worth_it) inside.clear();
      inside.insert(inside.end(), branch.choices.begin(), branch.choices.end());
      for (const Expr node : inside) nodes_[node].taken = true;
      for (const Expr node : inside) {
        if (const auto choice = choice_of(node)) --untaken_[choice->condition];
        for (const Expr operand : node->operands) {
          if (!is_open(operand)) continue;
          branch.inputs.push_back(operand);
          release(operand);
        }
      }
      if (is_worth_it) branches.push_back(std::move(branch));
    }
    std::ranges::reverse(branches);
    return branches;
  }

 private:
  struct Status {
    int place = 0;
    int uses = 0;
    int released = 0;
    bool taken = false;
  };

  [[nodiscard]] bool saves_enough(const Branch& branch, const Tuple& inside) const {
    if (skipping_ == Skipping::Costly) {
      return std::ranges::any_of(inside, [](Expr node) {
        return node->op != Op::Array && price_of(node) >= kWorthABranch;
      });
    }
    int saved = static_cast<int>(branch.choices.size());
    for (const Expr node : inside) saved += price_of(node);
    return saved >= kWorthABranch;
  }

  [[nodiscard]] bool is_open(Expr node) const {
    const auto found = nodes_.find(node);
    return found != nodes_.end() && !found->second.taken;
  }

  void use(Expr node) {
    if (is_open(node)) ++nodes_[node].uses;
  }

  void release(Expr node) {
    if (is_open(node) && ++nodes_[node].released == nodes_[node].uses) ready_.push_back(node);
  }

  void take_ready() {
    while (!ready_.empty()) {
      const Expr node = ready_.back();
      ready_.pop_back();
      if (const auto choice = choice_of(node)) {
        const auto found = nodes_.find(choice->condition);
        const auto [place, is_new] = places_.try_emplace(
            choice->condition,
            found != nodes_.end() ? found->second.place : -1 - static_cast<int>(places_.size()));
        waiting_.try_emplace(place->second, choice->condition)
            .first->second.choices.push_back(node);
      } else {
        for (const Expr operand : node->operands) release(operand);
      }
    }
  }

  // A group that lacks no member if one is at hand, and otherwise that of the latest condition.
  Branch next_group() {
    constexpr int kMostTried = 32;
    auto chosen = std::prev(waiting_.end());
    int tried = 0;
    for (auto each = waiting_.end(); each != waiting_.begin() && tried < kMostTried; ++tried) {
      const Branch& group = (--each)->second;
      if (std::ssize(group.choices) < untaken_[group.condition]) continue;
      chosen = each;
      break;
    }
    return std::move(waiting_.extract(chosen).mapped());
  }

  // The nodes that nothing needs but one side of a branch.
  Tuple only_for(const Branch& branch, std::size_t side) {
    Tuple cone;
    std::unordered_map<Expr, int> uses;
    const auto reach = [&](Expr node) {
      if (is_open(node) && ++uses[node] == nodes_[node].uses) cone.push_back(node);
    };
    for (const Expr node : branch.choices) reach(choice_of(node).value().arms[side]);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t at = 0; at < cone.size(); ++at)
      std::ranges::for_each(cone[at]->operands, reach);
    return cone;
  }

  Skipping skipping_;
  std::unordered_map<Expr, Status> nodes_;
  std::unordered_map<Expr, int> untaken_;  // These two by condition.
  std::unordered_map<Expr, int> places_;
  Tuple ready_;
  std::map<int, Branch> waiting_;  // By the place of the condition.
};

class BranchWriter {
 public:
  BranchWriter(Writer& out, ir::Printer& printer, Skipping skipping)
      : out_(out), printer_(printer), skipping_(skipping) {}

  std::vector<std::string> write(const Tuple& values, int depth) {  // NOLINT(misc-no-recursion)
    if (skipping_ != Skipping::Nothing && depth < kDeepest) {
      for (const Branch& branch : Block(printer_, values, skipping_).branches())
        write(branch, depth);
    }
    return write_straight(values);
  }

 private:
  std::vector<std::string> write_straight(const Tuple& values) {
    ir::Printed printed = printer_.print(values);
    for (const std::string& statement : printed.statements) out_.line(statement);
    return std::move(printed.results);
  }

  void write(const Branch& branch, int depth) {  // NOLINT(misc-no-recursion)
    write_straight(branch.inputs);
    const std::string condition = write_straight({branch.condition})[0];
    std::vector<std::string> names;
    for (const Expr choice : branch.choices) {
      names.push_back(printer_.new_name());
      out_.line(fmt::format("{} {};", ir::spelling(choice->type), names.back()));
    }
    for (const std::size_t side : {0, 1}) {
      Tuple arms;
      for (const Expr choice : branch.choices) arms.push_back(choice_of(choice).value().arms[side]);
      out_.block(side == 0 ? fmt::format("if ({})", condition) : "else", [&] {
        for (std::size_t i = 0; const std::string& code : write(arms, depth + 1))
          out_.line(fmt::format("{} = {};", names[i++], code));
      });
    }
    for (std::size_t i = 0; i < names.size(); ++i) printer_.define(branch.choices[i], names[i]);
  }

  Writer& out_;
  ir::Printer& printer_;
  Skipping skipping_;
};

}  // namespace

std::vector<std::string> write_with_branches(Writer& out, ir::Printer& printer, const Tuple& values,
                                             Skipping skipping) {
  return BranchWriter(out, printer, skipping).write(values, 0);
}

}  // namespace scanjit::engine
