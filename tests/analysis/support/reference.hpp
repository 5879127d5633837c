// Plans run in the IR's interpreter: as the plain loop, and in chunks as a back end runs them.
#pragma once

#include <cstddef>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ir/interpreter.hpp"
#include "analysis/plan/plan.hpp"

namespace scanjit::test {

using Random = std::mt19937_64;
/// One `Values` for each row: its columns, or the state after it.
using Rows = std::vector<ir::Values>;

analysis::Plan plan_of(std::string_view source);
ir::Values default_parameters(const analysis::Operator& op);

/// Uniform in [low, high), with the same numbers from any standard library.
double uniform(Random& random, double low, double high);
/// Favours ties and the awkward values: zeros of both signs, the limits, infinities and NaN.
ir::Value awkward_value(Random& random, ir::Type type);

/// `cell(row, column)`, converted to each column's type.
Rows make_rows(const analysis::Operator& op, std::size_t count,
               const std::function<double(std::size_t, std::size_t)>& cell);
Rows awkward_rows(const analysis::Operator& op, std::size_t count, Random& random);

/// Equal bits, or NaN on both sides.
bool same(const ir::Values& a, const ir::Values& b);
std::string show(const ir::Values& values);

Rows run_loop(const analysis::Operator& op, const Rows& rows);

struct Scanned {
  Rows states;
  int alarms = 0;  ///< Seams at which the check failed.
};

/// One segment. The chunks of a tile are composed as a tree; each tile starts from a state.
Scanned run_scan(const analysis::Plan& plan, const Rows& rows, std::size_t chunk_rows,
                 std::size_t tile_chunks = 32);

}  // namespace scanjit::test
