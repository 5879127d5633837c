// The same scans as an expert would write them with CUB, each with a monoid derived by hand.
#pragma once

#include <string>
#include <vector>

#include "tests/benchmarks/problem.hpp"

namespace scanjit::bench {

struct Peer {
  std::string name;
  Launch launch;
};

std::vector<Peer> sum_peers(const Problem& problem);
std::vector<Peer> ema_peers(const Problem& problem, float k);

/// These take the rows as one segment.
Peer cub_scan(const Problem& problem);
Peer thrust_scan(const Problem& problem);
Peer cub_select(const Problem& problem);

/// Launches a kernel that does nothing.
void launch_nothing();

/// Of the CCCL that the peers were built with, such as `3.5.0`.
std::string cccl_version();

}  // namespace scanjit::bench
