// Tarjan's algorithm, which finishes a component only after all that it reads.
#include "analysis/facts/dependencies.hpp"

#include <algorithm>
#include <limits>

namespace scanjit::analysis {
namespace {

class ComponentFinder {
 public:
  explicit ComponentFinder(Dependencies& found) : found_(&found), depth_(found.reads.size()) {}

  // The lowest place on the stack, from 1, that `variable` reaches. Recursion goes no deeper than
  // the limit on state scalars.
  int visit(int variable) {  // NOLINT(misc-no-recursion)
    if (depth_[variable] != 0) return depth_[variable];
    stack_.push_back(variable);
    const int depth = depth_[variable] = static_cast<int>(stack_.size());
    int lowest = depth;
    for (const int read : found_->reads[variable]) lowest = std::min(lowest, visit(read));
    if (lowest < depth) return lowest;

    auto& component = found_->components.emplace_back(stack_.begin() + depth - 1, stack_.end());
    stack_.resize(depth - 1);
    std::ranges::sort(component);
    for (const int member : component) depth_[member] = kFinished;
    return kFinished;
  }

 private:
  static constexpr int kFinished = std::numeric_limits<int>::max();

  Dependencies* found_;
  std::vector<int> depth_;
  std::vector<int> stack_;
};

}  // namespace

Dependencies find_dependencies(const Operator& op) {
  Dependencies found;
  for (const ir::Expr value : op.step) {
    std::vector<int>& reads = found.reads.emplace_back();
    for (int variable = 0; variable < std::ssize(op.state); ++variable) {
      if (value->reads[variable]) reads.push_back(variable);
    }
  }
  ComponentFinder finder(found);
  for (int variable = 0; variable < std::ssize(op.state); ++variable) finder.visit(variable);
  return found;
}

}  // namespace scanjit::analysis
