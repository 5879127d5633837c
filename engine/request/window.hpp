// What a request may ask of a window or a lag.
#pragma once

#include "engine/request/job.hpp"
#include "engine/request/operand.hpp"

namespace scanjit::engine {

/// For a request that has a window. Refuses what cannot go with one.
analysis::WindowForm window_form(const analysis::Operator& op, const Request& request);

/// In the type that `analysis::width_type` gives.
ir::Value width_of(const Window& window);

/// Over an array, a column with a value for each step of the axis serves every line.
Operand operand_along(Column column, const Segments& segments);

/// Refuses lags that the job cannot fill, and notes how wide its windows can be.
void check_history(const analysis::Operator& op, Job& job);

[[noreturn]] void refuse_bad_lag();

/// Of each of the operator's shifts. Refuses a parameter that they read and that has no one value.
std::vector<std::int64_t> lag_rows(const analysis::Operator& op, const std::vector<Setting>& given);

}  // namespace scanjit::engine
