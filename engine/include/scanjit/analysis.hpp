// What scanjit found out about an operator. `scanjit explain` prints this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scanjit/error.hpp"
#include "scanjit/types.hpp"

namespace scanjit {

struct Field {
  std::string name{};
  Type type = Type::Bool;
};

struct ParameterField {
  std::string name{};
  Type type = Type::Bool;
  std::optional<Scalar> default_value{};
};

/// Fields that a request may give under one name: the elements of an array, such as `taps_0` to
/// `taps_7`, or the parts of complex numbers.
struct ArrayField {
  std::string name{};
  Type type = Type::Bool;            ///< Of each scalar.
  std::vector<std::size_t> shape{};  ///< Empty for one complex number.
  bool is_complex = false;
  std::vector<std::string> scalars{};
};

SCANJIT_API std::vector<ArrayField> arrays_among(const std::vector<Field>& fields);

/// State variables that depend on each other, and otherwise only on earlier stages.
struct Stage {
  std::vector<std::string> state{};
  std::string family{};        ///< Such as `affine`; `none` if no monoid was found.
  std::string summary{};       ///< One line on the family, or on why there is none.
  std::optional<int> level{};  ///< From 0. None if nothing is carried between tiles for it.
  /// The monoid as C++, for reading. Empty for a stage without one.
  std::string map{};
  std::string encode{};
  std::string compose{};
  std::string decode{};
};

/// One `lag(input, n)` of an operator. A request may supply it, as two more inputs: `name` has the
/// input's value `n` rows earlier, and the Bool `flag` says whether the segment had such a row.
struct LagField {
  std::string input{};
  std::string name{};
  std::string flag{};
};

/// What a null does. For the last two, a row is missing if any input that it reads is null or NaN.
enum class Nulls : std::uint8_t {
  Nan,   ///< It is NaN in a floating-point input, and an error in any other.
  Skip,  ///< A missing row leaves the state alone, and its outputs are null.
  Hold,  ///< The same, but it repeats the outputs before it, if its segment has had any.
};

struct Analysis {
  bool parallel = false;  ///< Whether the `scan` strategy is possible.
  std::string reason{};   ///< Why not, if it is not.
  std::string start{};    ///< How segments start, as a phrase.
  bool rounds = false;  ///< Whether a scan differs from the loop by rounding, and so is not exact.
  bool compacts = false;  ///< Whether the operator has `keep`.
  std::vector<Stage> stages{};

  std::vector<Field> inputs{};
  std::vector<Field> outputs{};
  std::vector<Field> state{};
  std::vector<ParameterField> parameters{};

  /// Warnings and notes. The note `no-monoid` points at the expression that prevents one.
  std::vector<Diagnostic> diagnostics{};
  double analysis_ms = 0;
  /// Notes on what kernels leave out, and on what might make an operator with no monoid faster.
  std::vector<Diagnostic> advice{};
  bool large = false;  ///< Whether the state is too large for any strategy but `serial`.
  std::vector<LagField> lags{};
  /// Whether `Options::nulls` lets a row be missing, so that outputs can be null.
  bool skips_rows = false;
  Nulls nulls = Nulls::Nan;  ///< As in the options.
};

}  // namespace scanjit
