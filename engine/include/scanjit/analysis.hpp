// What scanjit found out about an operator. `scanjit explain` prints this.
#pragma once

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
};

}  // namespace scanjit
