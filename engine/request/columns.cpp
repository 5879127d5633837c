// Lengths, addresses and devices of columns.
#include "engine/request/columns.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/core/convert.hpp"
#include "runtime/cuda/device.hpp"

namespace scanjit::engine {
namespace {

std::size_t distance_of(Column column) {
  const auto stride = static_cast<std::size_t>(column.stride());
  return column.stride() < 0 ? 0 - stride : stride;
}

void check_extent(Column column, const Label& label) {
  if (column.size() > kMaxRows ||
      (column.size() > 1 && distance_of(column) > kMaxRows / column.size())) {
    refuse("column-length", "{} cannot have {} rows with a stride of {}", label.text(),
           column.size(), column.stride());
  }
}

}  // namespace

Footprint footprint_of(Column column) {
  if (column.size() == 0 || column.data() == nullptr) return {};
  const std::size_t reach = (column.size() - 1) * distance_of(column) * size_of(column.type());
  return {static_cast<const char*>(column.data()) - (column.stride() < 0 ? reach : 0),
          reach + size_of(column.type())};
}

Device home_of(Column column) {
  const auto ordinal =
      column.size() > 0 ? runtime::cuda::device_holding(column.data()) : std::nullopt;
  return ordinal ? Device::cuda(*ordinal) : Device::cpu();
}

std::string Label::text() const {
  return name.empty() ? std::string(kind) : fmt::format("{} '{}'", kind, name);
}

void check_address(Column column, const Label& label) {
  check_extent(column, label);
  if (column.size() == 0) return;
  if (column.data() == nullptr) refuse("column-address", "{} is a null pointer", label.text());
  if (reinterpret_cast<std::uintptr_t>(column.data()) % size_of(column.type()) != 0) {
    refuse("column-address", "{} is not aligned to the size of its {} elements", label.text(),
           to_string(column.type()));
  }
}

void ColumnChecker::add(const Label& label, Column column) {
  if (assumed_) {
    check_extent(column, label);
  } else {
    check_address(column, label);
    if (column.size() > 0) settle(label, home_of(column));
  }
}

void ColumnChecker::add(Rows rows, Label label, Column column) {
  add(label, column);
  std::optional<Length>& length = lengths_[static_cast<std::size_t>(rows)];
  if (!length) {
    length = {column.size(), std::move(label)};
  } else if (length->rows != column.size()) {
    refuse("column-length", "{} has {} rows, but {} has {}", label.text(), column.size(),
           length->label.text(), length->rows);
  }
}

bool ColumnChecker::add_bounds(const Label& label, Column column) {
  if (assumed_) {
    check_extent(column, label);
    return column.data() != nullptr &&
           !(assumed_->with_bounds ? assumed_->device : home_of(column)).is_cuda();
  }
  check_address(column, label);
  const Device home = home_of(column);
  if (home.is_cuda()) settle(label, home);
  return !home.is_cuda();
}

void ColumnChecker::settle(const Label& label, Device home) {
  if (!device_) {
    device_ = home;
    device_label_ = label;
  } else if (home != *device_) {
    refuse("mixed-devices", "{} is on {}, but {} is on {}", label.text(), to_string(home),
           device_label_.text(), to_string(*device_));
  }
}

}  // namespace scanjit::engine
