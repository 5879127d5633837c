// Forking, setting aside and rejoining paths.
#include "analysis/frontend/flow.hpp"

#include <algorithm>
#include <utility>

#include "analysis/ir/build.hpp"

namespace scanjit::analysis::frontend {

// Neighbouring exits of one kind become one, so that nested returns give nested selects.
Flow::Side Flow::run_side(const std::function<void()>& side) {
  const std::size_t start = mark();
  side();
  Side result{.live = std::exchange(live_, true), .locals = memory_->snapshot()};
  for (; exits_.size() > start; exits_.pop_back()) {
    Exit& earlier = exits_.back();
    if (result.exits.empty() || result.exits.back().kind != earlier.kind) {
      result.exits.push_back(std::move(earlier));
      continue;
    }
    Exit& later = result.exits.back();
    later.locals = memory_->merge(earlier.condition, earlier.locals, std::move(later.locals));
    later.condition = earlier.condition | later.condition;
  }
  std::ranges::reverse(result.exits);
  return result;
}

void Flow::branch(ir::Expr condition, const std::function<void()>& if_true,
                  const std::function<void()>& if_false) {
  if (condition->is_constant()) return condition->value.get<bool>() ? if_true() : if_false();

  Memory::Locals before = memory_->snapshot();
  Side first = run_side(if_true);
  memory_->restore(std::move(before));
  Side second = run_side(if_false);

  // A side that always jumps goes first: its exits then shadow the other side's.
  if (first.live && !second.live) {
    std::swap(first, second);
    condition = ~condition;
  }
  for (Exit& exit : first.exits) {
    exits_.push_back({exit.kind, condition & exit.condition, std::move(exit.locals)});
  }
  for (Exit& exit : second.exits) {
    if (first.live) exit.condition = ~condition & exit.condition;
    exits_.push_back(std::move(exit));
  }
  live_ = second.live;
  memory_->restore(first.live ? memory_->merge(condition, first.locals, std::move(second.locals))
                              : std::move(second.locals));
}

void Flow::jump(Jump kind, ir::Expr condition) {
  if (condition->is_constant() && !condition->value.get<bool>()) return;
  exits_.push_back({kind, condition, memory_->snapshot()});
  live_ = !condition->is_constant();
}

void Flow::land(Jump kind, std::size_t mark) {
  std::vector<Exit> landing;
  std::vector<Exit> passing;
  ir::Expr landed;  // Needed only by the exits that pass, which those that land no longer shadow.
  std::size_t counted = 0;
  for (std::size_t i = mark; i < exits_.size(); ++i) {
    Exit& exit = exits_[i];
    if (exit.kind == kind) {
      landing.push_back(std::move(exit));
      continue;
    }
    for (; counted < landing.size(); ++counted) {
      landed = landed ? landed | landing[counted].condition : landing[counted].condition;
    }
    if (landed) exit.condition = ~landed & exit.condition;
    passing.push_back(std::move(exit));
  }
  exits_.erase(exits_.begin() + static_cast<std::ptrdiff_t>(mark), exits_.end());
  std::ranges::move(passing, std::back_inserter(exits_));

  for (; !landing.empty(); landing.pop_back()) {
    Exit& exit = landing.back();
    memory_->restore(live_ ? memory_->merge(exit.condition, exit.locals, memory_->snapshot())
                           : std::move(exit.locals));
    live_ = true;
  }
}

}  // namespace scanjit::analysis::frontend
