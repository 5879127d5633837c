// Dividing a vector by a number keeps its direction, so a map is the product of the rows' linear
// steps, and the division waits until the map is applied. docs/numerics.md has the limits.
#include "analysis/families/projective.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/algebra/divisors.hpp"
#include "analysis/algebra/mixing.hpp"
#include "analysis/algebra/normaliser.hpp"
#include "analysis/algebra/projective_monoid.hpp"
#include "analysis/algebra/ratios.hpp"
#include "analysis/algebra/sensitivity.hpp"
#include "analysis/facts/guards.hpp"
#include "analysis/facts/rewrite.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxVariables = 8;  // As for affine maps.
constexpr std::size_t kMaxNodes = 1000;
constexpr double kLargestFloor = 1.1e-6;  // Ordinary rows may well go below a larger one.

std::optional<ProjectiveStep> read_ratios(const Component& component, const RealNumbers& reals) {
  const auto row = advance_ratios(component, diagonal(component.size() + 1, reals.one()), reals);
  if (!row) return std::nullopt;
  const auto advance = [component, row = *row, &reals](const Matrix& map) {
    const std::optional<Matrix> advanced = advance_ratios(component, map, reals);
    return advanced ? *advanced : product(row, map, reals);
  };
  return ProjectiveStep{.row = *row, .advance = advance};
}

// A row that normalises sets the last coordinate to zero, and one that is skipped keeps it.
std::optional<ProjectiveStep> read_normalised(const Component& component,
                                              const RealNumbers& reals) {
  const Guarded guarded = split_guards(component);
  const std::optional<Normaliser> normaliser = find_normaliser(guarded.step);
  if (!normaliser) return std::nullopt;
  const Matrix identity = diagonal(component.size() + 1, reals.one());
  const auto linear = read_ratios(component.with_step(normaliser->vector), reals);
  // A term that is added would make each row depend on the scale that the last one left.
  if (!linear || linear->row.back() != identity.back() ||
      transposed(linear->row).back() != identity.back()) {
    return std::nullopt;
  }
  const auto advance = [when = guarded.when, linear = *linear, &reals](const Matrix& map) {
    Matrix advanced = linear.advance(map);
    advanced.back() = LinearForm(map.size());
    return equals(when, true) ? advanced : either(when, advanced, map, reals);
  };
  const auto normalise = [step = guarded.step.step(), normaliser = *normaliser](const Tuple& y) {
    return with_vector(step, normaliser, y);
  };
  return ProjectiveStep{.row = advance(identity), .advance = advance, .normalise = normalise};
}

// A floor under the divisor changes only the vector's length, which the next row forgets.
Component without_guards(const Component& component) {
  const auto vector_of = [](const Component& step) {
    return split_guards(split_reset(step).rest).step;
  };
  const Component unfloored = without_zero_guards(component, kLargestFloor);
  const Component plain = vector_of(unfloored);
  const std::optional<Normaliser> normaliser = find_normaliser(plain);
  const bool harmless =
      normaliser && is_multiple(vector_of(when_guarded(component, kLargestFloor)), *normaliser);
  return harmless ? unfloored : without_zero_guards(component);
}

std::optional<ProjectiveStep> read(const Component& component, const RealNumbers& reals) {
  std::optional<ProjectiveStep> step = read_normalised(component, reals);
  return step ? step : read_ratios(component, reals);
}

// Variables that mix share their errors. Any other is held to its own size, however far below the
// rest it lies, since it may grow again.
Tuple scales_of(const Component& component, const Mixing& mixing) {
  Tuple scales(component.size());
  for (std::size_t i = 0; i < scales.size(); ++i) {
    for (std::size_t j = 0; j < scales.size(); ++j) {
      if (!mixing.mix(i, j)) continue;
      const Expr size = magnitude(cast(widest_float(component), component.state()[j]));
      scales[i] = scales[i] ? scales[i] + size : size;
    }
  }
  return scales;
}

}  // namespace

Match match_projective(const Component& component) {
  if (component.size() == 1 || component.size() > kMaxVariables ||
      component.dependents().size() > kMaxNodes ||
      !std::ranges::all_of(component.state(), [](Expr each) { return is_float(each->type); }) ||
      divisors_of(component).empty()) {
    return Decline{};
  }
  const Reset reset = split_reset(without_guards(component));
  const RealNumbers doubles(component.graph(), false);
  const std::optional<ProjectiveStep> rough = read(reset.rest, doubles);
  if (!rough) return Decline{};

  // An error that is never forgotten, or that repeats in every chunk, adds up.
  const Mixing mixing(reset.rest, rough->row);
  const bool invariant = std::ranges::all_of(
      reset.rest.step(), [&](Expr value) { return is_fixed(component, value, true); });
  const bool wide = widest_float(component) == Type::F64;
  const RealNumbers reals(component.graph(), wide && (invariant || !mixing.forgets()));
  std::optional<ProjectiveStep> step = read(reset.rest, reals);
  if (!step) return Decline{};
  step->flushes = wide && !mixing.is_complete();

  Monoid monoid = projective_monoid(reset, *step, reals);
  monoid.family = "projective";
  monoid.algebra = (step->normalise ? "A s / h(A s), " : "(A s + b) / (c s + d), ") + reals.name();
  monoid.tolerance.scales = scales_of(component, mixing);
  monoid.tolerance.regrows = !mixing.is_complete();
  return monoid;
}

}  // namespace scanjit::analysis
