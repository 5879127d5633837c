// Measures each output's error, and holds it to the guarantee of the strategy that ran.
#include "engine/cli/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

Difference measure_output(const Array& got, const Array& loop, const RowOrder& order,
                          const Rounding& rounding) {
  return with_type(got.type(), [&]<class T>(std::type_identity<T>) {
    const std::span ours(static_cast<const T*>(got.data()), got.size());
    const std::span theirs(static_cast<const T*>(loop.data()), loop.size());
    if constexpr (std::is_floating_point_v<T>) {
      return measure(ours, theirs, order, rounding);
    } else {
      Difference difference{.error = std::numeric_limits<double>::infinity()};
      for (std::size_t row = 0; row < ours.size(); ++row) {
        if (ours[row] != theirs[row] && difference.rows++ == 0) difference.worst_row = row;
      }
      difference.within_rounding = difference.rows == 0;
      return difference;
    }
  });
}

std::string describe(const Difference& difference, const Series& got, const Series& loop) {
  NumberBuffer one{};
  NumberBuffer other{};
  std::string text = count_of(difference.rows, "row") + " off";
  if (std::isfinite(difference.error)) {
    text += fmt::format(", at worst by {:.2g} in values of up to {:.2g}", difference.error,
                        difference.scale);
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
                   const RowOrder& order, std::size_t rows) {
  const bool relaxed = std::ranges::count(analysis.diagnostics, "relaxed", &Diagnostic::code) > 0;
  const bool scanned = got.stats.strategy == (relaxed ? Strategy::Speculative : Strategy::Scan);
  // A GPU has transcendental functions of its own.
  const bool rounds = scanned || got.stats.device.is_cuda();
  const bool follows = scanned && integer_follows_rounding(analysis);
  // An output has no more digits than the state that it comes from.
  const bool narrow = std::ranges::count(analysis.state, Type::Float32, &Field::type) > 0;
  const Rounding rounding{narrow ? std::numeric_limits<float>::epsilon() : 0, rows};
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
    std::size_t row = 0;
    while (row < ours.size() &&
           (has_nan(ours.array()->type()) || ours.is_null(row) == theirs.is_null(row)))
      ++row;
    if (row < ours.size()) {
      report(ours, false, fmt::format("row {} is null in only one of them", row));
      continue;
    }
    const Difference difference = measure_output(*ours.array(), *theirs.array(), order, rounding);
    if (difference.rows == 0) {
      comparison.report += fmt::format("  {}: identical\n", ours.name());
    } else {
      report(ours, rounds && difference.within_rounding, describe(difference, ours, theirs));
    }
  }
  return comparison;
}

}  // namespace scanjit::cli
