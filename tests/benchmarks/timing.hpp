// How runs and compilations are timed.
#pragma once

#include <string>

#include "scanjit/request.hpp"
#include "tests/benchmarks/problem.hpp"

namespace scanjit::bench {

/// The median after a warm-up, by CUDA events. The output is filled with NaN before each run, so
/// what it holds afterwards was written by a timed one.
double median_run_ms(const Problem& problem, const Launch& launch);

/// The same, with `reset` before each run in place of the filling.
double median_run_ms(const Launch& reset, const Launch& launch);
/// By the host's clock.
double median_host_ms(const std::function<void()>& work);

/// From the string to a module loaded for `request`, on a new engine with no disk cache.
double cold_compile_ms(const std::string& source, const Request& request);
double median_cold_compile_ms(const std::string& source, const Request& request);

}  // namespace scanjit::bench
