// Evaluates the matrix on a few rows. An entry counts if it is not far below the largest in its
// row, which leaves aside a factor that the whole row shares, such as a likelihood.
#include "analysis/algebra/mixing.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/facts/probe.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {

using namespace ir;

Mixing::Mixing(const Component& component, const Matrix& row)
    : feeds_(component.size(), std::vector<bool>(component.size())) {
  constexpr double kWeakest = 1e-4;
  const std::size_t size = component.size();
  Tuple entries;
  for (std::size_t at = 0; at < size * size; ++at) {
    const Element& entry = row[at / size][at % size];
    entries.push_back(entry.empty() ? component.graph().constant(Type::F64, 0) : entry[0]);
  }
  const Interpreter evaluate(entries);
  Probe probe(component.op());
  for (const double number : {0.4, 1.0}) {
    for (const Expr node : post_order(entries)) {
      if (node->is(Role::Column) || node->is(Role::State)) probe.set(node, number);
    }
    const Values values = probe(evaluate);
    for (std::size_t i = 0; i < size; ++i) {
      const auto entry = [&](std::size_t j) { return values[i * size + j].as<double>(); };
      double largest = 0;
      for (std::size_t j = 0; j < size; ++j) largest = std::max(largest, std::abs(entry(j)));
      for (std::size_t j = 0; j < size; ++j) {
        if (std::abs(entry(j)) > kWeakest * largest) feeds_[i][j] = true;
        positive_ &= entry(j) >= 0;
      }
    }
  }
  // A cycle passes errors round for ever, unless some variable also keeps part of itself.
  bool lingers = false;
  for (std::size_t i = 0; i < size; ++i) lingers |= feeds_[i][i];
  if (lingers) feeds_ = closure(feeds_);
}

bool Mixing::is_complete() const {
  return feeds_ == Support(feeds_.size(), std::vector<bool>(feeds_.size(), true));
}

}  // namespace scanjit::analysis
