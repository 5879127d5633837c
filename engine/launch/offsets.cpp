// Offsets start at 0, never decrease, and end at the number of rows.
#include "engine/launch/offsets.hpp"

#include <algorithm>
#include <span>

#include "engine/launch/convert.hpp"
#include "engine/launch/memory.hpp"

namespace scanjit::engine {
namespace {

using Form = kernel::Segments::Form;

Form form_of(Type type) {
  switch (type) {
    case Type::Int32: return Form::Int32;
    case Type::UInt32: return Form::UInt32;
    case Type::Int64:
    case Type::UInt64: return Form::Int64;
    default:
      refuse("column-type", "offsets must be 32- or 64-bit integers, not {}", to_string(type));
  }
}

template <class T>
void validate(const Job& job) {
  const std::span offsets(static_cast<const T*>(job.segments.offsets), job.segments.count + 1);
  if (offsets.front() != 0)
    refuse("bad-offsets", "offsets must start at 0, not at {}", offsets.front());
  if (const auto at = std::ranges::is_sorted_until(offsets); at != offsets.end()) {
    refuse("bad-offsets", "offsets must never decrease, but offset {} is {} after {}",
           at - offsets.begin(), at[0], at[-1]);
  }
  if (offsets.back() != job.rows) {
    refuse("bad-offsets", "offsets must end at the number of rows, {}, not at {}", job.rows,
           offsets.back());
  }
}

}  // namespace

void bind_segments(const Segments& segments, Job& job) {
  if (segments.form() == Segments::Form::Whole) {
    job.segments = {.offsets = nullptr, .count = 1, .length = job.rows, .form = Form::Length};
    return;
  }
  const Column offsets = segments.columns().at(0);
  if (offsets.size() == 0)
    refuse("bad-offsets", "n segments need n + 1 offsets, but there are none");
  job.segments = {.offsets = offsets.data(),
                  .count = static_cast<std::int64_t>(offsets.size()) - 1,
                  .length = 0,
                  .form = form_of(offsets.type())};
  check_address(offsets, "column", "offsets");
  const Device home = home_of(offsets);
  if (!home.is_cuda()) {
    job.host_offset_bytes = bytes_of(offsets);
  } else if (home != job.device) {
    refuse("mixed-devices", "the offsets are on {}, but the columns are on {}", to_string(home),
           to_string(job.device));
  }
}

void validate_host_offsets(const Job& job) {
  if (job.host_offset_bytes == 0) return;
  switch (job.segments.form) {
    case Form::Int32: return validate<std::int32_t>(job);
    case Form::UInt32: return validate<std::uint32_t>(job);
    default: return validate<std::int64_t>(job);
  }
}

void refuse_device_offsets(std::int64_t rows) {
  refuse("bad-offsets",
         "offsets must start at 0, never decrease, and end at the number of rows, {}", rows);
}

}  // namespace scanjit::engine
