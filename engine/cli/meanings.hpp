// Which outputs are times or durations. To an operator they are all numbers.
#pragma once

#include "engine/cli/failure.hpp"
#include "engine/cli/operator.hpp"
#include "engine/files/table.hpp"

namespace scanjit::cli {

/// Lays `--as` over the entries that have the output, of which there must be one.
void assign_meanings(std::vector<Operator>& operators, const Assignments& meanings);

/// The output at `index`, as times if the entry says so or its expression leaves no doubt. `inputs`
/// are as the operator read them, and `tick` is the unit where none of them holds times.
SharedSeries with_meaning(const Operator& op, std::size_t index, const SharedSeries& numbers,
                          const Columns& inputs, std::optional<Tick> tick);

/// An operator sees only ticks, so this refuses `inputs` whose ticks do not mean the same.
void require_one_clock(const Columns& inputs);

/// Of the ticks that it reads. It is empty if no input holds times.
std::string_view time_unit_of(const Operator& op, const Table& table);

}  // namespace scanjit::cli
