// What the lessons share: where to run, and how to check an answer.
#pragma once

#include <scanjit/scanjit.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string_view>
#include <vector>

namespace lesson {

/// A GPU if there is one. The CPU comes first in the list, and GPUs after it.
inline scanjit::Device best_device() {
  const scanjit::Device device = scanjit::inspect_machine().devices.back().device;
  std::cout << "running on " << to_string(device) << '\n';
  return device;
}

/// Prints the first `rows` of `array`, and says whether they are as expected.
template <class T>
bool check(std::string_view name, const scanjit::Array& array, std::size_t rows,
           const std::vector<T>& expected) {
  std::vector<T> values = array.to_vector<T>();
  values.resize(rows);
  std::cout << name << ':';
  for (const T value : values) std::cout << ' ' << value;
  std::cout << '\n';
  return std::ranges::equal(values, expected, [](T a, T b) { return std::abs(a - b) < 1e-4; });
}

}  // namespace lesson
