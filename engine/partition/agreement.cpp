// Evaluates the plan's own test, for each segment whose two states differ at all.
#include "engine/partition/agreement.hpp"

#include <cstring>

#include "analysis/ir/interpreter.hpp"
#include "engine/core/convert.hpp"

namespace scanjit::engine {
namespace {

void read_row(const std::vector<Array>& arrays, std::size_t row, ir::Values& values) {
  values.clear();
  for (const Array& array : arrays) {
    ir::Value& value = values.emplace_back(computed_as(array.type()));
    const std::size_t size = size_of(array.type());
    std::memcpy(&value.bits, static_cast<const char*>(array.data()) + row * size, size);
    if (value.type == ir::Type::Bool) value.bits = value.bits != 0 ? 1 : 0;
  }
}

}  // namespace

bool states_agree(const analysis::Round& last, const Table& table,
                  const std::vector<Array>& predicted, const std::vector<Array>& actual) {
  const ir::Interpreter agrees(ir::Tuple{last.agrees});
  ir::Values left;
  ir::Values right;
  ir::Values summary;
  for (std::size_t segment = 0; segment < table.counts.size(); ++segment) {
    read_row(predicted, segment, left);
    read_row(actual, segment, right);
    if (left == right) continue;
    if (left.back() != right.back()) return false;
    read_row(table.columns, segment * last.width, summary);
    const ir::Values verdict = agrees(
        {{ir::Role::Predicted, left}, {ir::Role::State, right}, {ir::Role::Column, summary}});
    if (!verdict.front().get<bool>()) return false;
  }
  return true;
}

}  // namespace scanjit::engine
