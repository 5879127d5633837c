// What every function of the C API does: distrust its arguments, and let no exception out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "scanjit/column.hpp"
#include "scanjit/error.hpp"
#include "scanjit/scanjit.h"

namespace scanjit::c {

/// Throws the error `c-argument`, which reads as `subject` and then `problem`.
[[noreturn]] void refuse(std::string_view subject, const std::string& problem);

/// Keeps the exception being handled as this thread's last error.
scanjit_status record_failure();

template <class Work>
scanjit_status attempt(Work work) {
  try {
    work();
    return SCANJIT_OK;
  } catch (...) {
    return record_failure();
  }
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse(name, "is NULL");
  return *pointer;
}

inline const char* text(const char* pointer, std::string_view name) {
  return &required(pointer, name);
}

template <class T>
std::span<const T> list(const T* first, std::size_t count, std::string_view name) {
  return {count == 0 ? nullptr : &required(first, name), count};
}

/// The C constants of an enumeration have the values of the C++ ones.
template <class Enum>
Enum enumerator(std::int64_t value, Enum last, std::string_view name) {
  if (value < 0 || value > static_cast<std::int32_t>(last)) {
    refuse(name, "cannot be " + std::to_string(value));
  }
  return static_cast<Enum>(value);
}

/// The least `struct_size` of a struct. Pin it with a specialisation when the struct grows.
template <class Sized>
inline constexpr std::size_t kFirstSize = sizeof(Sized);
template <>
inline constexpr std::size_t kFirstSize<scanjit_stats> = offsetof(scanjit_stats, kernel);
template <>
inline constexpr std::size_t kFirstSize<scanjit_request> = offsetof(scanjit_request, cancelled);
template <>
inline constexpr std::size_t kFirstSize<scanjit_segments> = offsetof(scanjit_segments, axis);
template <>
inline constexpr std::size_t kFirstSize<scanjit_options> = offsetof(scanjit_options, relaxed);

void check_struct_size(std::size_t size, std::size_t least, std::string_view name);

/// A caller's struct as this release knows it. Fields that the caller lacks are zero, and those
/// that this release lacks have to be, or they would be ignored.
template <class Sized>
Sized read_sized(const Sized* given, std::string_view name) {
  Sized known{};
  if (given == nullptr) return known;
  check_struct_size(given->struct_size, kFirstSize<Sized>, name);
  const std::span bytes(reinterpret_cast<const char*>(given), given->struct_size);
  const std::size_t shared = std::min(bytes.size(), sizeof known);
  if (std::ranges::any_of(bytes.subspan(shared), [](char byte) { return byte != 0; })) {
    refuse(name, "sets a field of a later release of scanjit");
  }
  std::memcpy(&known, given, shared);
  return known;
}

/// Fills as much as the caller has room for, with zeros for the fields that this release lacks.
template <class Sized>
void write_sized(Sized known, Sized* wanted, std::string_view name) {
  if (wanted == nullptr) return;
  check_struct_size(wanted->struct_size, kFirstSize<Sized>, name);
  known.struct_size = wanted->struct_size;
  std::memset(wanted, 0, known.struct_size);
  std::memcpy(wanted, &known, std::min(known.struct_size, sizeof known));
}

inline scanjit_type to_c(Type type) { return static_cast<scanjit_type>(type) + SCANJIT_BOOL; }
/// It points into `diagnostic`.
scanjit_diagnostic to_c(const Diagnostic& diagnostic);

}  // namespace scanjit::c
