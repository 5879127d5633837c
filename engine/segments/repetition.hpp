// Turns the segments of one line of an array into those of all its lines, end to end.
#pragma once

#include <cstdint>

#include "engine/segments/arrange.hpp"
#include "engine/segments/keys.hpp"

namespace scanjit::engine {

/// Offsets that are wrong for one line come out wrong for all, so they can be validated afterwards.
class Repetition {
 public:
  /// `verdict` is null unless the segments were arranged.
  Repetition(const kernel::Segments& segments, const kernel::Verdict* verdict, std::int64_t lines)
      : segments_(segments),
        offsets_({type_of_offsets(segments.form), segments.offsets, 0}),
        verdict_(verdict),
        lines_(lines) {}

  /// The count of offsets that there is room for.
  [[nodiscard]] SCANJIT_ANYWHERE std::int64_t size() const { return segments_.count * lines_ + 1; }

  /// Writes every `every`th offset from `first`, and with offset 0 the verdict.
  SCANJIT_ANYWHERE void write(std::int64_t first, std::int64_t every,
                              const Arranged& result) const {
    const kernel::Verdict own =
        verdict_ != nullptr ? *verdict_ : kernel::Verdict{segments_.count, kernel::Fault::None};
    const bool is_sound = own.fault == kernel::Fault::None;
    if (first == 0) *result.verdict = {own.segments * (is_sound ? lines_ : 1), own.fault};
    for (std::int64_t index = first; is_sound && index <= own.segments * lines_; index += every) {
      const std::int64_t line = index > 0 ? (index - 1) / own.segments : 0;
      result.offsets[index] = static_cast<std::int64_t>(line * offset(own.segments) +
                                                        offset(index - line * own.segments));
    }
  }

 private:
  using Form = kernel::Segments::Form;

  static Type type_of_offsets(Form form) {
    return form == Form::Int32 ? Type::Int32 : form == Form::UInt32 ? Type::UInt32 : Type::Int64;
  }

  [[nodiscard]] SCANJIT_ANYWHERE std::uint64_t offset(std::int64_t segment) const {
    if (segments_.form != Form::Length) return offsets_.integer(segment);
    return segment < segments_.count ? segment * segments_.length : segments_.total;
  }

  kernel::Segments segments_;
  Keys offsets_;
  const kernel::Verdict* verdict_;
  std::int64_t lines_;
};

}  // namespace scanjit::engine
