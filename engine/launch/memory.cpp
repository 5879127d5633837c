// Addresses are compared as numbers, since columns may be on different devices.
#include "engine/launch/memory.hpp"

#include <cstdint>

#include "engine/launch/convert.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {
namespace {

// More than any machine holds, and few enough that a count of bytes cannot overflow.
constexpr std::size_t kMaxRows = std::size_t{1} << 44;

std::uintptr_t address_of(Column column) { return reinterpret_cast<std::uintptr_t>(column.data()); }

}  // namespace

Device home_of(Column column) {
  const auto ordinal =
      column.size() > 0 ? runtime::cuda::device_holding(column.data()) : std::nullopt;
  return ordinal ? Device::cuda(*ordinal) : Device::cpu();
}

bool overlap(Column a, Column b) {
  return a.size() > 0 && b.size() > 0 && address_of(a) < address_of(b) + bytes_of(b) &&
         address_of(b) < address_of(a) + bytes_of(a);
}

void check_address(Column column, std::string_view kind, std::string_view name) {
  if (column.size() == 0) return;
  if (column.size() > kMaxRows)
    refuse("column-length", "{} '{}' cannot have {} rows", kind, name, column.size());
  if (column.data() == nullptr) refuse("column-address", "{} '{}' is a null pointer", kind, name);
  if (address_of(column) % size_of(column.type()) != 0) {
    refuse("column-address", "{} '{}' is not aligned to the size of its {} elements", kind, name,
           to_string(column.type()));
  }
}

}  // namespace scanjit::engine
