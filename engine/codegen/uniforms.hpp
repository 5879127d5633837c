// Values that are the same on every row. The host computes them once for a run.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "analysis/plan/plan.hpp"

namespace scanjit::engine {

/// A kernel's uniforms are the operator's parameters, then what was hoisted out of its functions.
class Uniforms {
 public:
  explicit Uniforms(const analysis::Operator& op);

  /// `roots` with each largest expression of parameters alone replaced by a new parameter.
  ir::Tuple hoist(std::span<const ir::Expr> roots);

  /// Uniform `i` as an expression of the operator's own parameters.
  [[nodiscard]] const ir::Tuple& values() const { return values_; }

 private:
  ir::Tuple values_;
  std::unordered_map<ir::Expr, ir::Expr> hoisted_;
};

/// Works out a kernel's `Uniforms` argument, unless the parameters are those of the last call.
class UniformWords {
 public:
  /// `values` are those of `Uniforms`.
  explicit UniformWords(const ir::Tuple& values) : interpreter_(values) {}

  std::vector<std::uint64_t> operator()(std::span<const ir::Value> parameters) const;

 private:
  struct Last {
    std::mutex mutex;
    ir::Values parameters;
    std::vector<std::uint64_t> words;
  };

  ir::Interpreter interpreter_;
  std::shared_ptr<Last> last_ = std::make_shared<Last>();
};

}  // namespace scanjit::engine
