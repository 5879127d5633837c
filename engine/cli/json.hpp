// What the command prints for programs to read.
#pragma once

#include <string>

#include "scanjit/analysis.hpp"
#include "scanjit/scan.hpp"

namespace scanjit::cli {

std::string analysis_json(const Analysis& analysis);

/// One line.
std::string stats_json(const Stats& stats, double analysis_ms, double run_ms);

}  // namespace scanjit::cli
