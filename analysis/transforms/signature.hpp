// The values that a run passes to an operator and takes from it. A request's values, the generated
// code and the kernel's arguments all follow this one list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/ir/operator.hpp"

namespace scanjit::analysis {

struct Slot {
  /// What the value is to the operator. Those from `Output` on are written.
  enum class Role : std::uint8_t {
    Input,
    Parameter,
    InitialState,
    InitialStarted,  ///< Whether the segment has had a row in an earlier run.
    Key,             ///< A segment starts where this changes.
    HeadFlag,        ///< A segment starts where this is not zero.
    Validity,        ///< Whether the input of this index is not null.
    OutputGradient,  ///< These two are what a backward pass starts from,
    FinalGradient,
    Snapshot,  ///< and this is what it recomputes a chunk's states from.
    Output,
    FinalState,
    FinalStarted,
    NullFlag,     ///< Whether the outputs are null.
    PresentFlag,  ///< Whether the row is not missing.
    NewSnapshot,
    InputGradient,
    ParameterGradient,
    InitialGradient,
  };
  /// How many values there are: one for each row, for each segment, for the whole run, or for each
  /// chunk of `Signature::snapshot_rows`. An input's gradient may also have one for each row of a
  /// band of lines, which is their sum, or for each row that a lag reads.
  enum class Source : std::uint8_t { Row, Segment, Run, Chunk, Band, Lag };
  /// How memory holds a value of `type`.
  enum class Encoding : std::uint8_t { Plain, Float16, BFloat16, Bit };

  Role role = Role::Input;
  int index = 0;  ///< Among the operator's columns, parameters, state variables or outputs.
  ir::Type type = ir::Type::Bool;
  Source source = Source::Row;
  Encoding encoding = Encoding::Plain;
  std::optional<ir::Type> narrower{};  ///< Of a plain value that is converted as it is loaded.

  [[nodiscard]] bool is_written() const { return role >= Role::Output; }
  /// Whether it is a gradient that is given, or one that is wanted.
  [[nodiscard]] bool is_seed() const {
    return role == Role::OutputGradient || role == Role::FinalGradient;
  }
  [[nodiscard]] bool is_gradient() const { return role >= Role::InputGradient; }
  /// Whose gradient it is.
  [[nodiscard]] Role subject() const {
    return role == Role::InputGradient       ? Role::Input
           : role == Role::ParameterGradient ? Role::Parameter
                                             : Role::InitialState;
  }
  /// Whether each value needs memory of its own. A gradient that is broadcast is summed.
  [[nodiscard]] bool must_differ() const { return is_written() && !is_gradient(); }
  [[nodiscard]] bool marks_heads() const { return role == Role::Key || role == Role::HeadFlag; }
  [[nodiscard]] bool is_per_segment() const { return source == Source::Segment; }
  [[nodiscard]] int stored_bytes() const {
    const bool is_half = encoding == Encoding::Float16 || encoding == Encoding::BFloat16;
    return is_half ? 2 : ir::size_of(narrower.value_or(type));
  }
  auto operator<=>(const Slot&) const = default;
};

/// It has a slot for each column and parameter that the operator reads, in any order.
struct Signature {
  std::vector<Slot> columns{};  ///< Those in memory.
  std::vector<Slot> scalars{};  ///< Those whose source is the run.
  bool exclusive = false;       ///< Whether outputs show the state before their row.
  bool backward = false;        ///< Whether the run gives gradients, and no outputs.
  int snapshot_rows = 0;        ///< If it reads or writes snapshots of the state, how far apart.

  /// Of an inclusive scan with nothing but rows and parameters.
  static Signature ordinary(const Operator& op);

  /// Whether any slot is accepted by `test`.
  [[nodiscard]] bool has(auto test) const {
    return std::ranges::any_of(columns, test) || std::ranges::any_of(scalars, test);
  }
  [[nodiscard]] bool has_key() const { return has(&Slot::marks_heads); }
  [[nodiscard]] bool has_initial_state() const;
  /// Whether the run gives back its state: at its end, or in snapshots.
  [[nodiscard]] bool has_final_state() const;
  [[nodiscard]] bool has_segment_outputs() const;
  [[nodiscard]] bool sums_bands() const;

  auto operator<=>(const Signature&) const = default;
};

}  // namespace scanjit::analysis
