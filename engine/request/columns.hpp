// Questions about the memory behind columns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "scanjit/column.hpp"
#include "scanjit/device.hpp"

namespace scanjit::engine {

/// More rows than any machine holds, and few enough that a count of bytes cannot overflow.
inline constexpr std::size_t kMaxRows = std::size_t{1} << 44;

/// The bytes from a column's lowest element to the end of its highest.
struct Footprint {
  const char* begin = nullptr;
  std::size_t bytes = 0;
};

Footprint footprint_of(Column column);

/// An empty column is on the CPU.
Device home_of(Column column);

/// Where a request's columns are taken to be, with no look at their addresses.
struct Assumed {
  Device device;
  /// Whether its offsets are too. The driver does not know memory that a graph has yet to allocate.
  bool with_bounds = false;
};

/// How a message refers to a column: input 'price'.
struct Label {
  std::string_view kind;
  std::string name;

  [[nodiscard]] std::string text() const;
};

/// Refuses a column that no device could read: null, misaligned for its type, or impossibly long.
void check_address(Column column, const Label& label);

/// Checks that a request's columns agree in their lengths and their device.
class ColumnChecker {
 public:
  enum class Rows : std::uint8_t { Input, Output, Segment, RepeatedInput, RepeatedSetting, Other };

  struct Length {
    std::size_t rows;
    Label label;  ///< The first column of that length.
  };

  explicit ColumnChecker(std::optional<Assumed> assumed) : assumed_(assumed) {
    if (assumed) device_ = assumed->device;
  }

  void add(Rows rows, Label label, Column column);
  /// For a column whose length is checked elsewhere.
  void add(const Label& label, Column column);
  /// For a column that may be in host memory wherever the others are. Says whether it is.
  bool add_bounds(const Label& label, Column column);

  [[nodiscard]] const std::optional<Length>& length(Rows rows) const {
    return lengths_[static_cast<std::size_t>(rows)];
  }
  [[nodiscard]] Device device() const { return device_.value_or(Device::cpu()); }

 private:
  void settle(const Label& label, Device home);

  std::optional<Assumed> assumed_;
  std::optional<Device> device_;
  Label device_label_;
  std::array<std::optional<Length>, 6> lengths_;
};

}  // namespace scanjit::engine
