// Operators of every kind, from one level to no monoid, each with rows that suit it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace scanjit::bench {

/// The rows repeat after this many, so that only so many are made on the host.
inline constexpr std::size_t kPeriod = std::size_t{13} * 80'021;

struct Recipe {
  std::string name;
  std::string source;
  /// For each input, its value at a row, given a seeded number from 0 up to 1.
  std::vector<double (*)(std::size_t row, double draw)> inputs;
};

std::vector<Recipe> all_recipes();

}  // namespace scanjit::bench
