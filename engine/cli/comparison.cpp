// Measures each output's error, and holds it to the guarantee of the strategy that ran.
#include "engine/cli/comparison.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "engine/cli/wording.hpp"

namespace scanjit::cli {
namespace {

struct Difference {
  std::size_t rows = 0;
  std::size_t worst_row = 0;
  double error = 0;      ///< Infinite for integers, and where only one side is finite.
  double largest = 0;    ///< Among the loop's ordinary values.
  double tolerance = 0;  ///< As a fraction of `largest`.
};

template <class T>
Difference measure(const T* got, const T* loop, std::size_t size, std::size_t steps,
                   double state_epsilon) {
  using Limits = std::numeric_limits<T>;
  Difference difference;
  if constexpr (std::is_floating_point_v<T>) {
    // The loop rounds too, by up to an ulp a row. Short data still gets half of the digits.
    const double epsilon = std::max<double>(Limits::epsilon(), state_epsilon);
    difference.tolerance =
        std::clamp(static_cast<double>(steps) * epsilon, std::sqrt(epsilon), 0.1);
  }
  for (std::size_t row = 0; row < size; ++row) {
    double error = std::numeric_limits<double>::infinity();
    if constexpr (std::is_floating_point_v<T>) {
      const bool ordinary = std::abs(loop[row]) < Limits::max();  // Which may be a sentinel.
      if (ordinary) difference.largest = std::max<double>(difference.largest, std::abs(loop[row]));
      if (std::isnan(got[row]) && std::isnan(loop[row])) continue;
      if (got[row] == loop[row] && std::signbit(got[row]) == std::signbit(loop[row])) continue;
      if (ordinary && std::isfinite(got[row])) error = std::abs(double{got[row]} - loop[row]);
    } else if (got[row] == loop[row]) {
      continue;
    }
    if (difference.rows++ == 0 || error > difference.error) {
      difference.error = error;
      difference.worst_row = row;
    }
  }
  return difference;
}

Difference measure(const Array& got, const Array& loop, std::size_t steps, double state_epsilon) {
  return with_type(got.type(), [&]<class T>(std::type_identity<T>) {
    return measure(static_cast<const T*>(got.data()), static_cast<const T*>(loop.data()),
                   got.size(), steps, state_epsilon);
  });
}

std::string describe(const Difference& difference, const Series& got, const Series& loop) {
  NumberBuffer one{};
  NumberBuffer other{};
  std::string text = count_of(difference.rows, "row") + " off";
  if (std::isfinite(difference.error)) {
    text += fmt::format(", by at most {:.2g} in values of up to {:.2g}", difference.error,
                        difference.largest);
  }
  return text + fmt::format("; row {} is {} for {}", difference.worst_row,
                            got.text(difference.worst_row, one),
                            loop.text(difference.worst_row, other));
}

// Whether an integer or a Bool follows rounded state. A note on a float excuses nothing: most are
// for guards, such as `loss == 0`, and would hide any error in the operator.
bool integer_follows_rounding(const Analysis& analysis) {
  return std::ranges::any_of(analysis.diagnostics, [&](const Diagnostic& note) {
    const auto is_its_integer = [&](const Field& field) {
      return field.type != Type::Float32 && field.type != Type::Float64 &&
             note.message.starts_with(fmt::format("`{}`", field.name));
    };
    return note.code == "follows-rounded-state" &&
           (note.message.starts_with("`keep`") ||
            std::ranges::any_of(analysis.state, is_its_integer) ||
            std::ranges::any_of(analysis.outputs, is_its_integer));
  });
}

}  // namespace

Comparison compare(const Analysis& analysis, const Outcome& got, const Outcome& loop,
                   std::size_t rows) {
  const bool scanned = got.stats.strategy == Strategy::Scan;
  // A GPU has transcendental functions of its own.
  const bool rounds = scanned || got.stats.device.is_cuda();
  const bool follows = scanned && integer_follows_rounding(analysis);
  // An output has no more digits than the state that it comes from.
  const bool narrow = std::ranges::count(analysis.state, Type::Float32, &Field::type) > 0;
  const double state_epsilon = narrow ? std::numeric_limits<float>::epsilon() : 0;
  Comparison comparison;
  const auto report = [&](const Series& output, bool close, const std::string& detail) {
    comparison.passed &= close || follows;
    const char* verdict = close     ? "within rounding"
                          : follows ? "follows rounded state"
                                    : "MISMATCH";
    comparison.report += fmt::format("  {}: {}: {}\n", output.name(), verdict, detail);
  };
  for (std::size_t i = 0; i < got.outputs.size(); ++i) {
    const Series& ours = *got.outputs[i];
    const Series& theirs = *loop.outputs[i];
    if (ours.size() != theirs.size()) {
      report(ours, false,
             fmt::format("{} kept for {}", count_of(ours.size(), "row"), theirs.size()));
      continue;
    }
    const Difference difference = measure(*ours.array(), *theirs.array(), rows, state_epsilon);
    if (difference.rows == 0) {
      comparison.report += fmt::format("  {}: identical\n", ours.name());
    } else {
      report(ours, rounds && difference.error <= difference.tolerance * difference.largest,
             describe(difference, ours, theirs));
    }
  }
  return comparison;
}

}  // namespace scanjit::cli
