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
    Output,
    FinalState,
    FinalStarted,
    NullFlag,     ///< Whether the outputs are null.
    PresentFlag,  ///< Whether the row is not missing.
  };
  /// How many values there are: one for each row, for each segment, or for the whole run.
  enum class Source : std::uint8_t { Row, Segment, Run };
  /// How memory holds a value of `type`.
  enum class Encoding : std::uint8_t { Plain, Float16, BFloat16, Bit };

  Role role = Role::Input;
  int index = 0;  ///< Among the operator's columns, parameters, state variables or outputs.
  ir::Type type = ir::Type::Bool;
  Source source = Source::Row;
  Encoding encoding = Encoding::Plain;
  std::optional<ir::Type> narrower{};  ///< Of a plain value that is converted as it is loaded.

  [[nodiscard]] bool is_written() const { return role >= Role::Output; }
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

  /// Of an inclusive scan with nothing but rows and parameters.
  static Signature ordinary(const Operator& op);

  /// Whether any slot is accepted by `test`.
  [[nodiscard]] bool has(auto test) const {
    return std::ranges::any_of(columns, test) || std::ranges::any_of(scalars, test);
  }
  [[nodiscard]] bool has_key() const { return has(&Slot::marks_heads); }
  [[nodiscard]] bool has_initial_state() const;
  [[nodiscard]] bool has_final_state() const;
  [[nodiscard]] bool has_segment_outputs() const;

  auto operator<=>(const Signature&) const = default;
};

}  // namespace scanjit::analysis
