// An operator whose step calls every kind of operation that an exported header has to define.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

unsigned step(unsigned sum, int x) {
  const unsigned u = x;
  const int table[] = {3, 1, 4, 1};
  const float f = std::fmax(std::floor(x / 3.0f), -INFINITY);
  return sum + std::popcount(u) + std::countl_zero(u) + std::countr_zero(u) + std::gcd(x, 12) +
         table[u % 4] + (u << 3) + (x >> 1) - x / 7 + static_cast<int>(f) * -x +
         std::bit_cast<unsigned>(f);
}
