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

  /// `roots` with each largest expression of parameters alone replaced by a new parameter. An array
  /// of them stays as it is, and becomes a table.
  ir::Tuple hoist(std::span<const ir::Expr> roots);

  /// Uniform `i` as an expression of the operator's own parameters.
  [[nodiscard]] const ir::Tuple& values() const { return values_; }
  /// The uniforms that are arrays.
  [[nodiscard]] const std::vector<std::size_t>& tables() const { return tables_; }
  /// Those that the kernel is passed: all but the parameters that it finds only in tables.
  [[nodiscard]] std::vector<std::size_t> passed() const;

 private:
  ir::Tuple values_;
  std::vector<std::size_t> tables_;
  std::unordered_map<ir::Expr, ir::Expr>
      hoisted_;  // A table, or a parameter that is read, is its own.
};

/// Works out a kernel's `Uniforms` argument, unless the parameters are those of the last call.
class UniformWords {
 public:
  /// Each of the `members` starts a word, and a table's entries lie side by side.
  explicit UniformWords(const ir::Tuple& members);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  std::vector<std::uint64_t> operator()(std::span<const ir::Value> parameters) const;

 private:
  struct Last {
    std::mutex mutex;
    ir::Values parameters;
    std::vector<std::uint64_t> words;
  };

  ir::Interpreter interpreter_;
  std::vector<std::size_t> offsets_;  // Of each of its results.
  std::size_t bytes_ = 0;
  std::shared_ptr<Last> last_ = std::make_shared<Last>();
};

}  // namespace scanjit::engine
