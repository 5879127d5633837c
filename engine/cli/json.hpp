// What the command prints for programs to read.
#pragma once

#include <span>
#include <string>

#include "engine/cli/operator.hpp"

namespace scanjit::cli {

std::string analysis_json(const Operator& op);
/// The same for each entry, under its name.
std::string config_json(std::span<const Operator> operators);

/// One line.
std::string stats_json(const Operator& op, const Stats& stats, const std::string& device,
                       double run_ms);

}  // namespace scanjit::cli
