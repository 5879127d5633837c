// What every part of one lowering shares: the graph, the place in the source, and the budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "analysis/frontend/limits.hpp"
#include "analysis/ir/operator.hpp"

namespace scanjit::analysis::frontend {

/// Thrown when the budget is spent, so that an enclosing loop can take the blame.
struct Exhausted : std::exception {};

class Workspace {
 public:
  explicit Workspace(const Source& source) : source_(&source) {}

  /// Scratch: it also gathers addresses, loop counters and values that nothing reads.
  ir::Graph& graph() { return graph_; }
  [[nodiscard]] const Source& source() const { return *source_; }

  /// Sets the place that new nodes and refusals get, and returns the previous one.
  ir::Span move_to(ir::Span span) {
    // What is appended to a short form stands for all of it.
    const auto size = static_cast<std::uint32_t>(source_->text.size());
    if (span.offset >= size) span = {0, size};
    graph_.set_span(span);
    return std::exchange(span_, span);
  }

  [[nodiscard]] ir::Span place() const { return span_; }

  [[noreturn]] void refuse(std::string code, std::string message) const {
    throw Refusal({{.code = std::move(code),
                    .message = std::move(message),
                    .location = source_->locate(span_)}});
  }

  /// Once for each place, which a loop may pass many times.
  void warn(std::string code, std::string message) {
    if (warnings_.size() >= kMaxWarnings || !warned_.emplace(span_.offset, code).second) return;
    warnings_.push_back(
        {Severity::Warning, std::move(code), std::move(message), source_->locate(span_)});
  }

  std::vector<Diagnostic> take_warnings() {
    warned_.clear();
    return std::exchange(warnings_, {});
  }

  void spend(std::size_t work) {
    work_ += work;
    if (work_ > kMaxWork + 10 * extra_nodes_ || graph_.size() > kMaxScratchNodes + extra_nodes_)
      throw Exhausted();
  }
  void allow_for_elements(std::size_t count) { extra_nodes_ = kNodesForElement * count; }

  /// Whether a bare expression has a `min` that is unsigned and yet may be negative.
  bool has_negative_minimum = false;
  Operator* op = nullptr;  ///< The one being assembled.

 private:
  static constexpr std::size_t kMaxWarnings = 20;

  const Source* source_;
  ir::Graph graph_;
  ir::Span span_;
  std::size_t work_ = 0;
  std::size_t extra_nodes_ = 0;
  std::vector<Diagnostic> warnings_;
  std::set<std::pair<std::uint32_t, std::string>> warned_;
};

}  // namespace scanjit::analysis::frontend
