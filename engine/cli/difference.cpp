// A row is judged by the largest value so far, since the error of a sum outlives a cancellation.
// But no cancellation leaves a value very far below its terms, so such a value shows that the
// output has forgotten them, and the scale comes down with it.
#include "engine/cli/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace scanjit::cli {
namespace {

// The rows on either side that always count, so that one near a zero crossing is judged fairly.
constexpr std::size_t kNeighbours = 16;

// Zero for what says nothing of the scale. The largest number may be a sentinel.
template <class T>
double size_of(T value) {
  return std::abs(value) < std::numeric_limits<T>::max() ? std::abs(value) : 0;
}

template <class T>
std::vector<double> scales_of(std::span<const T> loop, const RowOrder& order, double epsilon) {
  double largest = 0;
  for (const T value : loop) largest = std::max(largest, size_of(value));
  std::vector<double> scales(loop.size(), largest);
  for (const std::vector<std::size_t>& rows : order) {
    double so_far = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double own = size_of(loop[rows[i]]);
      if (own > 0) so_far = std::clamp(so_far, own, own / (epsilon * epsilon));
      double scale = so_far;
      const std::size_t end = std::min(i + kNeighbours + 1, rows.size());
      for (std::size_t near = i - std::min(i, kNeighbours); near < end; ++near)
        scale = std::max(scale, size_of(loop[rows[near]]));
      scales[rows[i]] = scale;
    }
  }
  return scales;
}

}  // namespace

template <class T>
Difference measure(std::span<const T> got, std::span<const T> loop, const RowOrder& order,
                   const Rounding& rounding) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double epsilon = std::max<double>(std::numeric_limits<T>::epsilon(), rounding.epsilon);
  const std::vector<double> scales = scales_of(loop, order, epsilon);
  Difference difference;
  double worst = 0;
  for (std::size_t row = 0; row < loop.size(); ++row) {
    if (std::isnan(got[row]) && std::isnan(loop[row])) continue;
    if (got[row] == loop[row] && std::signbit(got[row]) == std::signbit(loop[row])) continue;
    const bool finite =
        std::abs(loop[row]) < std::numeric_limits<T>::max() && std::isfinite(got[row]);
    const double error = finite ? std::abs(double{got[row]} - loop[row]) : kInfinity;
    const double part = error > 0 ? error / scales[row] : 0;
    if (difference.rows++ > 0 && part <= worst) continue;
    worst = part;
    difference.worst_row = row;
    difference.error = error;
    difference.scale = scales[row];
  }
  // The loop rounds too, by up to an ulp a row. Short data still gets half of the digits.
  difference.within_rounding =
      worst <= std::clamp(static_cast<double>(rounding.steps) * epsilon, std::sqrt(epsilon), 0.1);
  return difference;
}

template Difference measure(std::span<const float>, std::span<const float>, const RowOrder&,
                            const Rounding&);
template Difference measure(std::span<const double>, std::span<const double>, const RowOrder&,
                            const Rounding&);

}  // namespace scanjit::cli
